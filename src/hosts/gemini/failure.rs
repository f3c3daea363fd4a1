//! Why a headless run failed. Neither its hooks nor its transcript say, but just before it ends it
//! leaves a report in the temporary folder.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use crate::model::status::Cause;
use crate::model::time::Time;
use crate::system::env::Env;
use crate::system::{self, files};

const REPORT: &str = "gemini-client-error-Turn.";
/// An older report is that of another run.
const WRITTEN_WITHIN: Duration = Duration::from_secs(10);
/// A report opens with the error and the session's folder. The whole conversation follows.
const OPENING_BYTES: u64 = 32 * 1024;
const TEMPORARY: &str = if cfg!(windows) { "TEMP" } else { "TMPDIR" };

/// Why the session that writes `transcript` has just failed.
pub fn cause(transcript: &Path, env: &Env) -> Cause {
    let Some(folder) = transcript.ancestors().nth(2) else { return Cause::Error };
    // The report is JSON, which doubles a backslash.
    let own = format!("{}\\n", folder.to_string_lossy().replace('\\', r"\\"));
    let is_report =
        |path: &Path| path.file_name().is_some_and(|it| it.to_string_lossy().starts_with(REPORT));
    let temporary = env.path(TEMPORARY).unwrap_or_else(|| "/tmp".into());
    let reports = files::entries(&temporary).filter(|path| is_report(path));
    let latest =
        reports.filter_map(|path| read_if_new(&path)).filter(|it| it.1.contains(&own)).max();
    // The host gives every HTTP 429 a class whose name ends so, and the stack opens with that name.
    let is_limit = |report: &str| {
        let class = report.split_once("\"stack\": \"").and_then(|it| it.1.split_once(':'));
        class.is_some_and(|(class, _)| class.ends_with("QuotaError"))
    };
    if latest.is_some_and(|(_, report)| is_limit(&report)) { Cause::Limit } else { Cause::Error }
}

fn read_if_new(path: &Path) -> Option<(Time, String)> {
    let written = path.symlink_metadata().ok().filter(|it| it.is_file())?.modified().ok()?.into();
    if system::now().since(written) > WRITTEN_WITHIN {
        return None;
    }
    let mut opening = Vec::new();
    File::open(path).ok()?.take(OPENING_BYTES).read_to_end(&mut opening).ok()?;
    Some((written, String::from_utf8_lossy(&opening).into_owned()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_a_new_report_of_a_quota_in_this_project_makes_a_limit() {
        for (class, project, age, expected) in [
            ("RetryableQuotaError", "shop", 0, Cause::Limit),
            ("TerminalQuotaError", "shop", 0, Cause::Limit),
            ("ApiError", "shop", 0, Cause::Error),
            ("TerminalQuotaError", "shop-2", 0, Cause::Error),
            ("TerminalQuotaError", "shop", 600, Cause::Error),
        ] {
            let temporary = tempfile::tempdir().unwrap();
            let path = temporary.path().join(format!("{REPORT}run-sendMessageStream-1.json"));
            let error = json!({"message": "No more.", "stack": format!("{class}: No more.")});
            let context = format!("The project's temporary directory is: /g/tmp/{project}\n");
            let report = json!({"error": error, "context": [{"parts": [{"text": context}]}]});
            std::fs::write(&path, format!("{report:#}")).unwrap();
            let written = std::time::SystemTime::now() - Duration::from_secs(age);
            File::options().write(true).open(path).unwrap().set_modified(written).unwrap();
            let env = Env::of(&[(TEMPORARY, temporary.path().to_str().unwrap())]);
            assert_eq!(cause(Path::new("/g/tmp/shop/chats/session.jsonl"), &env), expected);
        }
    }
}
