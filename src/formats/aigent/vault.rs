//! Where the memory folder is, and the capsules in it.

use std::path::Path;

use serde_json::Value;

use super::capsule::Capsule;
use crate::formats::{Site, state_files};
use crate::model::error::{Error, ErrorKind, Result};
use crate::model::path::ProjectPath;
use crate::model::status::Problem;
use crate::phrase;
use crate::system::files;

const USUAL_FOLDERS: [&str; 2] = ["vault/memory", "memory"];
const SETTINGS: &str = ".aigent/state.json";
const STATE_HOME: &str = "AIGENT_STATE_HOME_DIR";
/// The most damaged capsules that are reported one by one.
const REPORTED: usize = 10;

pub struct Vault<'a> {
    pub site: Site<'a>,
    /// Relative to the project.
    folder: String,
}

impl<'a> Vault<'a> {
    /// None in a project that has neither a pointer file nor a capsule folder.
    pub fn of(site: &Site<'a>) -> std::result::Result<Option<Self>, Problem> {
        let problem = |path: &str, error: &Error| Problem {
            unreadable: false,
            ..state_files::unreadable(site.root, path, error)
        };
        let at = |folder: &str| Self { site: *site, folder: folder.to_owned() };
        let chosen = configured(site.root).map_err(|error| problem(SETTINGS, &error))?;
        if let Some(folder) = chosen {
            return Ok(Some(at(&folder)));
        }
        let home = site.env.path(STATE_HOME).map(|home| files::inside(site.root, &home));
        let base = home.clone().flatten().unwrap_or_default();
        let mut usual = USUAL_FOLDERS.iter().map(|name| at(&base.join(name)));
        let Some(vault) = usual.find(Self::is_in_use) else { return Ok(None) };
        if home == Some(None) {
            let message = phrase!(
                "{STATE_HOME} is outside the project, so no capsule is read. Unset it to use the project's own.",
                "{STATE_HOME} fica fora do projeto, então nenhuma cápsula é lida. Remova a variável para usar as do projeto."
            );
            return Err(Problem { path: vault.folder, message, unreadable: false });
        }
        // Paths are compared as text from here on, so links are resolved once.
        state_files::locate(site.root, &vault.folder)
            .map_err(|error| problem(&vault.folder, &error))?;
        Ok(files::inside(site.root, Path::new(&vault.folder)).as_deref().map(at))
    }

    pub fn require(site: &Site<'a>) -> Result<Self> {
        let gone = || {
            phrase!("the aigent-os memory folder is gone", "a pasta de memória do aigent-os sumiu")
        };
        let found = Self::of(site).map_err(|problem| problem.message);
        found.and_then(|vault| vault.ok_or_else(gone)).map_err(|message| {
            Error::new(ErrorKind::NotFound, message)
                .hint(phrase!("Run `rethread status`.", "Execute `rethread status`."))
        })
    }

    fn is_in_use(&self) -> bool {
        let root = self.site.root;
        root.join(self.pointer()).exists() || root.join(self.capsules()).is_dir()
    }

    pub fn file(&self, name: &str) -> String {
        ProjectPath::from(&*self.folder).join(name).to_string()
    }

    pub fn pointer(&self) -> String {
        self.file("BODY_STATE.json")
    }

    pub fn capsules(&self) -> String {
        self.file("capsules")
    }

    /// A file's text. If it is there but cannot be read, that goes to `problems`.
    pub fn text(&self, path: &str, problems: &mut Vec<Problem>) -> Option<String> {
        let root = self.site.root;
        let report = |error: &Error| problems.push(state_files::unreadable(root, path, error));
        state_files::read(root, path).inspect_err(report).ok()?
    }

    /// Every capsule that can be read, newest first. `pointed` may lie outside the capsule folder.
    pub fn scan(&self, pointed: Option<&str>, problems: &mut Vec<Problem>) -> Vec<Capsule> {
        let (root, folder) = (self.site.root, self.capsules());
        let is_capsule = |name: &&String| {
            let stem = state_files::without_suffix(name, ".md");
            stem.is_some_and(|s| !s.starts_with(['.', '_']) && !s.eq_ignore_ascii_case("readme"))
        };
        let names = state_files::names(root, &folder);
        let listed = names.iter().rev().filter(is_capsule).map(|name| format!("{folder}/{name}"));
        let others = listed.filter(|path| Some(path.as_str()) != pointed);
        let (mut capsules, mut damaged) = (Vec::new(), 0);
        for path in pointed.map(str::to_owned).into_iter().chain(others) {
            match Capsule::load(root, &path) {
                Ok(capsule) => capsules.push(capsule),
                Err(error) => {
                    damaged += 1;
                    if damaged <= REPORTED {
                        // A pointer can name any file, and that is no reason to set the file aside.
                        let mut problem = state_files::unreadable(root, &path, &error);
                        problem.unreadable &= Path::new(&path).starts_with(&folder);
                        problems.push(problem);
                    }
                }
            }
        }
        if damaged > REPORTED {
            let more = damaged - REPORTED;
            let message = phrase!(
                "{more} more capsules cannot be read.",
                "Outras {more} cápsulas não podem ser lidas."
            );
            problems.push(Problem { path: folder, message, unreadable: false });
        }
        capsules.sort_by_key(|capsule| std::cmp::Reverse(capsule.created));
        capsules
    }
}

/// A JSON file's value. The error names the place, and repeats nothing of the text.
pub fn parse_json(path: &str, text: &str) -> Result<Value> {
    serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
        let detail = error.to_string();
        let detail = detail.split(" at line ").next().unwrap_or_default();
        Error::malformed(Path::new(path), Some(error.line()), detail).hint(phrase!(
            "Mend it, or restore it from git.",
            "Corrija o arquivo ou restaure-o pelo git."
        ))
    })
}

/// The folder that the settings name. As in aigent-os, a bad value is an error and not a fallback.
fn configured(root: &Path) -> Result<Option<String>> {
    let Some(text) = state_files::read(root, SETTINGS)? else { return Ok(None) };
    if !text.contains("memory_root") {
        return Ok(None);
    }
    let settings = parse_json(SETTINGS, &text)?;
    let Some(value) = settings.get("memory_root").filter(|value| !value.is_null()) else {
        return Ok(None);
    };
    let given = value.as_str().unwrap_or_default().trim_end_matches('/');
    let folder = files::inside(root, Path::new(given));
    let plain = folder.filter(|folder| !given.is_empty() && *folder == given);
    plain.filter(|folder| folder.under(root).is_dir()).map(|it| Some(it.to_string())).ok_or_else(
        || {
            let message = phrase!(
                "memory_root in {SETTINGS} is not a folder of this project",
                "memory_root em {SETTINGS} não é uma pasta deste projeto"
            );
            Error::new(ErrorKind::Refused, message).hint(phrase!(
                "Give a relative path with no `.`, `..` or link in it.",
                "Informe um caminho relativo, sem `.`, `..` nem links."
            ))
        },
    )
}
