//! Tokens that announce themselves with their provider's prefix.

use Alphabet::{Alnum, Base64, Dotted, Jwt, Padded, Slug, Upper};

use super::scan::{Span, head, is_base64_byte, is_slug_byte, run, starts_word};
use super::values;

pub struct Rule {
    pub prefix: &'static str,
    alphabet: Alphabet,
    /// The fewest bytes after the prefix.
    shortest: usize,
    /// What follows the prefix in a typical token, as a template that the tests fill in.
    #[cfg(test)]
    pub sample: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
enum Alphabet {
    Upper,
    Alnum,
    Slug,
    Dotted,
    Base64,
    /// Either kind of base64.
    Padded,
    Jwt,
}

const fn rule(
    prefix: &'static str,
    alphabet: Alphabet,
    shortest: usize,
    _sample: &'static str,
) -> Rule {
    Rule {
        prefix,
        alphabet,
        shortest,
        #[cfg(test)]
        sample: _sample,
    }
}

pub const RULES: &[Rule] = &[
    // Anthropic
    rule("sk-ant-", Slug, 20, "api03-{u93}AA"),
    // OpenAI projects
    rule("sk-proj-", Slug, 20, "{u156}"),
    // OpenAI, OpenRouter, DeepSeek and others
    rule("sk-", Slug, 20, "{a48}"),
    // Stripe
    rule("sk_live_", Alnum, 10, "{a99}"),
    rule("sk_test_", Alnum, 10, "{a24}"),
    rule("rk_live_", Alnum, 10, "{a99}"),
    rule("rk_test_", Alnum, 10, "{a24}"),
    rule("whsec_", Base64, 16, "{a32}"),
    // ElevenLabs and others
    rule("sk_", Alnum, 32, "{h48}"),
    // GitHub
    rule("ghp_", Alnum, 20, "{a36}"),
    rule("gho_", Alnum, 20, "{a36}"),
    rule("ghu_", Alnum, 20, "{a36}"),
    rule("ghs_", Dotted, 30, "{a36}"),
    rule("ghr_", Alnum, 20, "{a76}"),
    rule("github_pat_", Slug, 22, "{a22}_{a59}"),
    // GitLab
    rule("glpat-", Dotted, 20, "{u20}"),
    rule("glrt-", Dotted, 20, "{u20}"),
    rule("gldt-", Dotted, 20, "{u20}"),
    rule("glptt-", Dotted, 20, "{h40}"),
    rule("glcbt-", Dotted, 20, "64_{u20}"),
    rule("gloas-", Dotted, 20, "{h64}"),
    // Atlassian and Bitbucket
    rule("ATATT", Padded, 40, "3x{u176}={H8}"),
    rule("ATCTT", Padded, 40, "3x{u176}={H8}"),
    rule("ATBB", Alnum, 28, "{a24}{H8}"),
    // AWS
    rule("AKIA", Upper, 16, "{A16}"),
    rule("ASIA", Upper, 16, "{A16}"),
    rule("ABSK", Base64, 60, "{b128}"),
    rule("IQoJb3JpZ2lu", Base64, 40, "{b400}"),
    // Google
    rule("AIza", Slug, 30, "Sy{u33}"),
    rule("ya29.", Dotted, 20, "a0{u160}"),
    rule("GOCSPX-", Slug, 20, "{u28}"),
    rule("1//0", Slug, 40, "{u99}"),
    // Slack
    rule("xoxb-", Slug, 16, "{d12}-{d13}-{a24}"),
    rule("xoxp-", Slug, 16, "{d12}-{d12}-{d13}-{h32}"),
    rule("xoxa-", Slug, 16, "2-{d12}-{a24}"),
    rule("xoxc-", Slug, 16, "{d12}-{d12}-{h64}"),
    rule("xoxr-", Slug, 16, "{d12}-{a24}"),
    rule("xoxs-", Slug, 16, "{d12}-{h64}"),
    rule("xoxe-", Slug, 16, "1-{a146}"),
    rule("xapp-", Slug, 16, "1-{A11}-{d13}-{h64}"),
    // Package registries
    rule("npm_", Alnum, 30, "{a36}"),
    rule("pypi-", Slug, 50, "AgEIcHlwaS5vcmc{u120}"),
    rule("rubygems_", Alnum, 40, "{h48}"),
    rule("dckr_pat_", Slug, 20, "{u27}"),
    rule("dckr_oat_", Slug, 20, "{u32}"),
    rule("AKCp", Alnum, 60, "{a69}"),
    // Model hosts
    rule("hf_", Alnum, 30, "{l34}"),
    rule("gsk_", Alnum, 40, "{a52}"),
    rule("xai-", Alnum, 40, "{a80}"),
    rule("pplx-", Alnum, 40, "{a48}"),
    rule("r8_", Alnum, 30, "{a37}"),
    rule("nvapi-", Slug, 40, "{u64}"),
    rule("tvly-", Slug, 30, "dev-{a32}"),
    rule("lsv2_", Slug, 30, "pt_{h32}_{h10}"),
    rule("pcsk_", Slug, 40, "{a6}_{a62}"),
    // SendGrid
    rule("SG.", Dotted, 50, "{u22}.{u43}"),
    // Brevo
    rule("xkeysib-", Slug, 64, "{h64}-{a16}"),
    // Shopify
    rule("shpat_", Alnum, 32, "{h32}"),
    rule("shpca_", Alnum, 32, "{h32}"),
    rule("shppa_", Alnum, 32, "{h32}"),
    rule("shpss_", Alnum, 32, "{h32}"),
    // Square
    rule("sq0atp-", Slug, 22, "{u22}"),
    rule("sq0csp-", Slug, 40, "{u43}"),
    // Mercado Pago
    rule("APP_USR-", Slug, 50, "{d16}-{d6}-{h32}-{d9}"),
    // DigitalOcean
    rule("dop_v1_", Alnum, 64, "{h64}"),
    rule("doo_v1_", Alnum, 64, "{h64}"),
    rule("dor_v1_", Alnum, 64, "{h64}"),
    // Databricks
    rule("dapi", Alnum, 32, "{h32}"),
    // Vault
    rule("hvs.", Slug, 24, "{u95}"),
    rule("hvb.", Slug, 24, "{u138}"),
    // Doppler
    rule("dp.pt.", Alnum, 40, "{a43}"),
    rule("dp.st.", Dotted, 40, "dev.{a43}"),
    // 1Password
    rule("ops_eyJ", Padded, 40, "{a250}"),
    // Supabase
    rule("sbp_", Alnum, 40, "{h40}"),
    rule("sb_secret_", Slug, 20, "{u31}"),
    // PlanetScale
    rule("pscale_tkn_", Slug, 32, "{u43}"),
    rule("pscale_pw_", Slug, 32, "{u43}"),
    // Netlify
    rule("nfp_", Alnum, 36, "{a36}"),
    // Fly.io
    rule("fm2_", Base64, 60, "{b200}"),
    // Heroku
    rule("HRKU-", Slug, 36, "{u60}"),
    // Pulumi
    rule("pul-", Alnum, 40, "{h40}"),
    // Tailscale
    rule("tskey-", Slug, 24, "auth-{a12}CNTRL-{a32}"),
    // Grafana
    rule("glsa_", Slug, 32, "{a32}_{h8}"),
    rule("glc_", Base64, 32, "{b120}"),
    // Sentry
    rule("sntrys_", Padded, 40, "{a120}_{a43}"),
    rule("sntryu_", Alnum, 64, "{h64}"),
    // New Relic
    rule("NRAK-", Upper, 27, "{A27}"),
    // SonarQube
    rule("sqp_", Alnum, 40, "{h40}"),
    rule("squ_", Alnum, 40, "{h40}"),
    // Linear
    rule("lin_api_", Alnum, 40, "{a40}"),
    // Notion
    rule("ntn_", Alnum, 40, "{d11}{a35}"),
    // Figma
    rule("figd_", Slug, 36, "{u40}"),
    // Postman
    rule("PMAK-", Slug, 50, "{h24}-{h34}"),
    // age
    rule("AGE-SECRET-KEY-1", Upper, 58, "{A58}"),
    // A JSON web token
    rule("eyJ", Jwt, 24, "{a33}.eyJ{u60}.{u43}"),
    // A private key block in base64, as kubeconfig and CI variables hold it
    rule("LS0tLS1CRUdJTiBQUklWQVRF", Base64, 20, "{b200}"),
    rule("LS0tLS1CRUdJTiBSU0EgUFJJ", Base64, 20, "{b200}"),
    rule("LS0tLS1CRUdJTiBFQyBQUklW", Base64, 20, "{b200}"),
    rule("LS0tLS1CRUdJTiBPUEVOU1NI", Base64, 20, "{b200}"),
];

/// The token that starts at `at`, prefix and all.
pub fn find(text: &str, at: usize) -> Option<Span> {
    if !starts_word(text, at) {
        return None;
    }
    let rest = &text[at..];
    let start = rest.as_bytes().first_chunk::<3>()?;
    let mut rules = RULES.iter().filter(|rule| rule.prefix.as_bytes().first_chunk() == Some(start));
    rules.find_map(|rule| {
        let body = rule.body(rest.strip_prefix(rule.prefix)?)?;
        Some(at..at + rule.prefix.len() + body.len())
    })
}

impl Rule {
    fn body<'a>(&self, rest: &'a str) -> Option<&'a str> {
        let read = |text| run(text, |b| self.alphabet.has(b)).trim_end_matches('.');
        // A JWT shows itself only where its header ends.
        let sample = read(head(rest, if self.alphabet == Jwt { 1024 } else { 2 * self.shortest }));
        let is_token = sample.len() >= self.shortest
            && match self.alphabet {
                Jwt => sample.split_once('.').is_some_and(|(header, _)| header.len() >= 12),
                Upper => sample.len() == self.shortest && !values::is_filler(sample),
                _ => !values::is_filler(sample) && !is_identifier(sample),
            };
        is_token.then(|| read(rest))
    }
}

/// Short words in one letter case, as in `sk-learn-extras-v2`.
fn is_identifier(body: &str) -> bool {
    let is_in = |case: fn(&u8) -> bool| {
        body.split(['-', '_', '.']).all(|part| {
            let letters = part.trim_end_matches(|c: char| c.is_ascii_digit());
            part.len() <= 16
                && part.len() - letters.len() <= 4
                && letters.as_bytes().iter().all(case)
        })
    };
    is_in(u8::is_ascii_lowercase) || is_in(u8::is_ascii_uppercase)
}

impl Alphabet {
    fn has(self, b: u8) -> bool {
        match self {
            Upper => b.is_ascii_uppercase() || b.is_ascii_digit(),
            Alnum => b.is_ascii_alphanumeric(),
            Slug => is_slug_byte(b),
            Dotted | Jwt => is_slug_byte(b) || b == b'.',
            Base64 => is_base64_byte(b),
            Padded => is_base64_byte(b) || is_slug_byte(b),
        }
    }
}
