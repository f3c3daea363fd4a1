//! The words with which people announce a credential, in the major languages.

use Kind::{Account, Cipher, Key, Licence, Login, Pass, Password, Pin, Superuser, Token, Verb};

use crate::redact::names::{Holds, Name};
use crate::redact::prefilter::fold;
use crate::redact::slices::{each, is_letter, is_unspaced_script};

/// What a label announces, which decides how much the value must look like a secret.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Password,
    /// A word for a password that usually means something else.
    Pass,
    /// A code of digits, or of short groups.
    Pin,
    Licence,
    /// Words such as "signed with", which a secret or an algorithm follows at once.
    Cipher,
    Token,
    /// A word for a key, which may as well be the key of a map or a table.
    Key,
    /// A credential of any kind may follow, or a user and a password.
    Login,
    /// A user and a password may follow.
    Account,
    /// A word such as "admin", which may itself be the user before a password.
    Superuser,
    /// A verb such as "use", which counts only before a user and a password.
    Verb,
    /// A name from code that is used in a sentence: "DB_PASSWORD is X".
    Name,
}

/// A closing `*` admits endings and compounds. The prefilter looks for the start of a word, which
/// needs at least three bytes. Where that start is common, or its bytes change with letter case, a
/// `|` tells it to look for the part that follows.
#[rustfmt::skip]
const SPELLINGS: &[(Kind, &[&str])] = &[
    (Password, &[
        "password", "passwords", "passwordnya", "passwd", "passphrase", "passcode", "pwd", "pw ",
        "senha", "palavra-passe", "contra|seña*", "contra|sena*", "contra|senya*", "clave",
        "mot de |passe", "mots de |passe", "mdp", "passwort*", "passwört*", "kennwort*",
        "wachtwoord*", "hasło*", "hasła", "hasłe*", "haśle", "haslo", "haslem", "heslo",
        "hesla", "heslem", "geslo", "lozink*", "ş|ifre*", "sifre*", "parola*", "lösenord*",
        "passord*", "adgangskode*", "kodeord*", "lykilorð*", "salasan*", "jelsz*", "slaptažod*",
        "kata sandi*", "sandi", "sandinya", "kata laluan", "mật khẩu", "mat khau", "nenosiri",
        "парол*", "κωδικ*", "סיסמ*", "كلمة المرور", "كلمة السر", "رمز عبور", "گذرواژه", "पासवर्ड",
        "পাসওয়ার্ড", "รหัสผ่าน", "パスワード", "ぱすわーど", "パスフレーズ", "暗証番号", "密码", "密碼", "口令",
        "비밀번호", "비번", "암호", "패스워드",
    ]),
    (Pass, &["pass", "passe", "пасс", "snmp community", "community string"]),
    (Pin, &[
        "pin ", "pin:", "pinは", "pinコード", "pin码", "pin碼", "pin-code", "pinco*", "пин-код*",
        "пинкод*", "пин", "access code", "door code", "unlock code", "recovery code", "alarm code",
        "gate code", "supervisor code", "override code", "master code", "security code",
        "código de acesso", "código de acceso", "code d'accès", "zugangscode",
        "türcode", "код доступа",
    ]),
    (Licence, &["licence", "license", "licença", "licencia", "lizenz", "лицензи*", "serial"]),
    (Cipher, &[
        "si|gned with", "encrypted with", "assinado com", "assinada com", "cifrado com",
        "criptografado com", "firmado con", "cifrado con", "si|gné avec", "chiffré avec",
        "si|gniert mit", "ver|schlüsselt mit",
    ]),
    (Token, &[
        "token", "tokens", "tokenu", "tokenem", "tokenet", "tokeni", "tokenin", "tokenul",
        "tokennya", "zugangstoken", "toegangstoken", "apikey", "cookie", "secret", "secreto", "secreta",
        "segredo", "segreto", "jeton*", "geheim*", "sekret*", "tajn*", "hemlighet*",
        "hemmelighe*", "salaisuu*", "rahasia*", "gizli", "bí mật", "т|окен*", "с|екрет*",
        "トークン", "シークレット", "令牌", "密钥", "密鑰", "秘钥", "金鑰", "權杖", "토큰", "시크릿", "โทเค็น", "टोकन",
    ]),
    (Key, &[
        "key", "keys", "pat ", "chave", "llave", "clé", "clés", "clef", "chiave", "chiavi",
        "schlüssel*", "schluessel*", "sleutel*", "klucz*", "klíč*", "kľúč*", "ključ*",
        "anahtar*", "nyckel*", "nyckl*", "nøkkel*", "nøgle*", "avain*", "avaim*", "kulcs*",
        "cheie", "cheia", "kunci*", "khóa", "khoá", "ключ*", "κλειδ*", "מפתח", "مفتاح", "कुंजी",
        "キー", "鍵", "키", "คีย์",
    ]),
    (Login, &[
        "login", "logins", "logon", "log in", "log into", "logged in", "si|gn in",
        "si|gnin", "creds", "credential", "credentials", "auth", "authenticate",
        "authentication", "credenciais", "credenciales", "credenziali", "identi|fiants",
        "zugangsdaten", "anmeld*", "inlogg*", "zaloguj*", "logowani*", "přihl*", "giriş*",
        "kirjaud*", "đăng nhập", "логин*", "логін*", "ログイン", "認証", "登录", "登入", "凭证",
        "로그인",
    ]),
    (Account, &[
        "user", "username", "account", "administrator", "usuario", "usuário",
        "utilisateur", "benutzer", "utente", "gebruiker", "użytkownik*", "uživatel*",
        "kullanıcı*", "пользовател*", "アカウント", "账号", "帳號", "账户", "계정",
    ]),
    (Superuser, &["admin", "root"]),
    (Verb, &["use ", "try "]),
];

#[derive(Clone, Copy)]
pub struct LabelWord {
    kind: Kind,
    /// The parts of the spelling before and after its `|`.
    front: &'static str,
    pub back: &'static str,
    /// The first bytes of `back`, folded.
    start: u32,
    /// The spelling ends in `*`.
    is_open: bool,
}

const COUNT: usize = {
    let mut count = 0;
    each!(group in SPELLINGS => count += group.1.len());
    count
};

/// `SPELLINGS`, parsed by the compiler so that the prefilter can be built from it.
pub static LABEL_WORDS: [LabelWord; COUNT] = {
    let mut words = [LabelWord { kind: Key, front: "", back: "", start: 0, is_open: false }; COUNT];
    let mut count = 0;
    each!(group in SPELLINGS => each!(spelling in group.1 => {
        words[count] = LabelWord::spelled(group.0, spelling);
        count += 1;
    }));
    words
};

const LONGEST_ENDING: usize = 7;

impl LabelWord {
    const fn spelled(kind: Kind, spelling: &'static str) -> Self {
        let is_open = matches!(spelling.as_bytes(), [.., b'*']);
        let (word, _) = spelling.split_at(spelling.len() - is_open as usize);
        let mut bar = 0;
        while bar < word.len() && word.as_bytes()[bar] != b'|' {
            bar += 1;
        }
        let (front, back) = match bar < word.len() {
            true => (word.split_at(bar).0, word.split_at(bar + 1).1),
            false => ("", word),
        };
        Self { kind, front, back, start: fold(back.as_bytes()), is_open }
    }

    fn label<'a>(&self, text: &'a str, at: usize) -> Option<Label<'a>> {
        let is_same = |(found, known): (char, char)| {
            found.to_ascii_lowercase() == known
                || (!found.is_ascii() && found.to_lowercase().next() == Some(known))
        };
        let (mut start, mut end) = (at.checked_sub(self.front.len())?, at + self.back.len());
        if !text
            .get(start..end)?
            .chars()
            .zip(self.front.chars().chain(self.back.chars()))
            .all(is_same)
        {
            return None;
        }
        end -= usize::from(self.back.ends_with([' ', ':']));
        if self.is_open {
            let ending = text[end..].chars().take(LONGEST_ENDING).take_while(|&c| is_letter(c));
            end += ending.map(char::len_utf8).sum::<usize>();
            let compound = text[..start].chars().rev().take(24).take_while(|&c| is_letter(c));
            start -= compound.map(char::len_utf8).sum::<usize>();
        }
        let (before, rest) = (&text[..start], &text[end..]);
        let is_joined = |c: char| is_letter(c) || c.is_ascii_digit();
        let is_whole = self.back.contains(is_unspaced_script)
            || (!rest.starts_with(|c| is_joined(c) || c == '_')
                && (!before.ends_with(is_joined) || before.ends_with("\\n")));
        is_whole.then_some(Label {
            text: &text[start..end],
            kind: self.kind,
            holds: None,
            before,
            rest,
        })
    }
}

/// A word in the text that announces a credential, with the text on either side of it.
pub struct Label<'a> {
    pub text: &'a str,
    pub kind: Kind,
    /// What it would hold as a name in code.
    pub holds: Option<Holds>,
    pub before: &'a str,
    pub rest: &'a str,
}

impl<'a> Label<'a> {
    pub fn from(Name { text, holds, before, rest }: Name<'a>) -> Self {
        Self { text, kind: Kind::Name, holds: Some(holds), before, rest }
    }

    /// The label at the offset `at`, if there is one.
    pub fn around(text: &'a str, at: usize) -> Option<Self> {
        let start = fold(text.as_bytes().get(at..at + 3)?);
        LABEL_WORDS.iter().filter(|word| word.start == start).find_map(|word| word.label(text, at))
    }
}

/// Whether `text` is a word for a credential and nothing more, as a translated caption is.
pub fn is_label(text: &str) -> bool {
    let mut labels = text.char_indices().take(16).filter_map(|(at, _)| Label::around(text, at));
    labels.any(|label| label.kind == Password && label.text.len() == text.len())
}
