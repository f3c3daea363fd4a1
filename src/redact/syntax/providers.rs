//! Tokens that announce themselves with their provider's prefix, or with a mark further in.

use Alphabet::{Alnum, Base64, Dotted, Hex, Jwt, Padded, Slug, Upper, Wide};
use Length::{Around, Exact, Min};

use crate::redact::shapes;
use crate::redact::slices::{Span, head, is_base64_byte, is_slug_byte, leading, starts_word};

/// A provider, its prefixes, what follows them, and a sample of that for the tests to fill in.
pub type Row = (&'static str, &'static [&'static str], Alphabet, Length, &'static str);

#[derive(Clone, Copy, PartialEq)]
pub enum Alphabet {
    Hex,
    Upper,
    Alnum,
    Slug,
    Dotted,
    Base64,
    /// Either kind of base64.
    Padded,
    /// All of those, and the signs that join the parts of a token.
    Wide,
    Jwt,
}

#[derive(Clone, Copy)]
pub enum Length {
    Min(usize),
    /// For a prefix that names have too. The token must also be no part of a name or a path.
    Exact(usize),
    /// Exactly so many bytes before a mark, and at least so many after it.
    Around(usize, usize),
}

/// The first row that fits wins.
#[rustfmt::skip]
pub static PREFIXED: &[Row] = &[
    // Models and AI tools
    ("Anthropic, OpenAI and others", &["sk-ant-", "sk-proj-", "sk-"], Slug, Min(20), "{u95}"),
    ("AWS Bedrock", &["ABSK", "bedrock-api-key-"], Base64, Min(28), "{b128}"),
    ("Brave Search", &["BSA"], Slug, Exact(28), "{u28}"),
    ("Cerebras", &["csk-"], Alnum, Min(48), "{n48}"),
    ("Cursor, Rainforest", &["key_", "apikey_"], Hex, Exact(64), "{h64}"),
    ("Devin", &["apk_user_", "apk_", "cog_"], Base64, Min(52), "{b96}"),
    ("ElevenLabs and others", &["sk_"], Alnum, Min(32), "{h48}"),
    ("Firecrawl", &["fc-"], Hex, Exact(32), "{h32}"),
    ("Groq", &["gsk_"], Alnum, Min(40), "{a52}"),
    ("Hugging Face", &["hf_", "api_org_"], Alnum, Min(30), "{l34}"),
    ("Jina", &["jina_"], Slug, Min(60), "{h32}{u28}"),
    ("LangSmith", &["lsv2_"], Slug, Min(30), "pt_{h32}_{h10}"),
    ("NVIDIA", &["nvapi-"], Slug, Min(40), "{u64}"),
    ("Perplexity", &["pplx-"], Alnum, Min(40), "{a48}"),
    ("Pinecone", &["pcsk_"], Slug, Min(40), "{a6}_{a62}"),
    ("Replicate", &["r8_"], Slug, Min(30), "{a37}"),
    ("RunPod, redirect.pizza", &["rpa_"], Alnum, Min(30), "{A40}{a6}"),
    ("Tavily", &["tvly-"], Slug, Min(30), "dev-{a32}"),
    ("Together", &["tgp_v1_"], Slug, Min(43), "{u43}"),
    ("Voiceflow", &["VF."], Dotted, Min(41), "DM.{h24}.{a16}"),
    ("Weights & Biases", &["wandb_v1_"], Slug, Min(70), "{a27}_{a49}"),
    ("xAI", &["xai-"], Slug, Min(40), "{a80}"),
    // Code hosts and CI
    ("Atlassian", &["ATATT", "ATCTT"], Padded, Min(40), "3x{u176}={H8}"),
    ("Bitbucket", &["ATBB"], Alnum, Min(28), "{a24}{H8}"),
    ("Buildkite agents", &["bkaa_", "bkaj_", "bkar_", "bkct_"], Dotted, Min(40), "{u73}"),
    ("Buildkite users", &["bkua_", "bkpt_", "bkpat_", "bkps_"], Dotted, Min(40), "{h40}"),
    ("CircleCI", &["CCIPAT_", "CCIPRJ_"], Slug, Min(60), "{a22}_{h40}"),
    ("GitHub", &["ghp_", "gho_", "ghu_", "ghr_"], Alnum, Min(20), "{a36}"),
    ("GitHub apps", &["ghs_"], Dotted, Min(30), "{a36}"),
    ("GitHub, fine-grained", &["github_pat_"], Slug, Min(22), "{a22}_{a59}"),
    ("GitLab access", &["glpat-", "gldt-", "gloas-", "glsoat-"], Dotted, Min(20), "{u20}"),
    ("GitLab CI", &["glrt-", "glrtr-", "glptt-", "glcbt-", "GR1348941"], Dotted, Min(20), "{u20}"),
    ("GitLab services", &["glft-", "glffct-", "glimt-", "glagent-"], Dotted, Min(20), "{u25}"),
    ("GitLab sessions", &["_gitlab_session="], Slug, Min(32), "{h32}"),
    ("Harness", &["pat.", "sat."], Dotted, Min(68), "{u22}.{h24}.{a20}"),
    ("Mergify", &["mergify_application_key_"], Slug, Min(40), "{u48}"),
    ("Octopus Deploy", &["API-"], Upper, Min(26), "{A26}"),
    ("Sourcegraph", &["sgp_", "sgd_", "slk_"], Slug, Min(40), "{h16}_{h40}"),
    // Package registries
    ("Artifactory", &["AKC", "cmVmd"], Alnum, Min(59), "{a70}"),
    ("Clojars", &["CLOJARS_"], Alnum, Min(60), "{h60}"),
    ("Cloudsmith", &["csa_"], Alnum, Min(36), "{h30}{a6}"),
    ("crates.io", &["cio"], Alnum, Exact(32), "{a32}"),
    ("Docker Hub", &["dckr_pat_", "dckr_oat_"], Slug, Min(20), "{u27}"),
    ("npm", &["npm_"], Alnum, Min(30), "{a36}"),
    ("NuGet", &["oy2"], Alnum, Exact(43), "{n43}"),
    ("PyPI", &["pypi-"], Slug, Min(50), "AgEIcHlwaS5vcmc{u120}"),
    ("RubyGems", &["rubygems_"], Alnum, Min(40), "{h48}"),
    ("Thunderstore", &["tss_"], Slug, Min(30), "{a36}"),
    // Clouds and hosting
    ("Alibaba", &["LTAI", "STS."], Alnum, Min(16), "{a20}"),
    ("Alibaba sessions", &["CAIS"], Padded, Min(200), "{b400}"),
    ("AWS", &["AKIA", "ASIA", "ABIA", "ACCA"], Upper, Min(16), "{A16}"),
    ("AWS, older", &["A3T"], Upper, Min(17), "{A17}"),
    ("AWS AppSync", &["da2-"], Alnum, Exact(26), "{n26}"),
    ("AWS sessions", &["IQoJb3JpZ2lu"], Base64, Min(40), "{b400}"),
    ("Cloudflare", &["cfk_", "cfut_", "cfat_"], Alnum, Min(48), "{a40}{h8}"),
    ("Cloudflare origin", &["v1.0-"], Slug, Min(160), "{h24}-{h146}"),
    ("Deno", &["ddp_", "ddo_"], Alnum, Min(36), "{a36}"),
    ("DigitalOcean", &["dop_v1_", "doo_v1_", "dor_v1_"], Alnum, Min(64), "{h64}"),
    ("Docker Swarm", &["SWMTKN-1-", "SWMKEY-1-"], Padded, Min(40), "{n50}-{n25}"),
    ("Exoscale", &["EXO"], Alnum, Exact(24), "{h24}"),
    ("Fly.io", &["fm2_", "fm1a_", "fm1r_", "fo1_"], Padded, Min(43), "{b200}"),
    ("Google", &["AIza", "GOCSPX-", "AQ.Ab8RN6"], Slug, Min(20), "{u35}"),
    ("Google access", &["ya29."], Dotted, Min(20), "a0{u160}"),
    ("Google refresh", &["1//0"], Slug, Min(40), "{u99}"),
    ("Heroku", &["HRKU-"], Slug, Min(36), "{u60}"),
    ("Infracost", &["ico-"], Alnum, Exact(32), "{a32}"),
    ("Netlify", &["nfp_"], Alnum, Min(36), "{a36}"),
    ("OpenShift", &["sha256~"], Slug, Min(43), "{u43}"),
    ("Pulumi", &["pul-"], Alnum, Min(40), "{h40}"),
    ("Render", &["rnd_"], Alnum, Min(28), "{a28}"),
    ("Scalingo", &["tk-us-"], Slug, Min(48), "{u48}"),
    ("SettleMint", &["sm_aat_", "sm_pat_", "sm_sat_"], Alnum, Min(16), "{a16}"),
    ("Tailscale, Defined", &["tskey-", "dnkey-"], Padded, Min(24), "auth-{a12}CNTRL-{a32}"),
    ("UpCloud", &["ucat_"], Alnum, Min(24), "{A26}"),
    ("Val Town", &["vtwn_"], Slug, Min(20), "{a28}"),
    ("Vercel", &["vcp_", "vci_", "vca_", "vcr_", "vck_"], Slug, Min(24), "{a56}"),
    ("Yandex", &["AQVN"], Slug, Min(35), "{u36}"),
    ("Yandex sessions", &["t1."], Wide, Min(90), "{u120}.{u86}"),
    // Data
    ("Airtable", &["pat"], Dotted, Exact(79), "{a14}.{h64}"),
    ("Astra", &["AstraCS:"], Wide, Min(20), "{l24}:{h64}"),
    ("ClickHouse", &["4b1d"], Alnum, Exact(38), "{a38}"),
    ("CockroachDB", &["CCDB1_"], Slug, Min(60), "{a22}_{a40}"),
    ("Databento", &["db-"], Alnum, Exact(29), "{a29}"),
    ("Databricks", &["dapi"], Alnum, Min(32), "{h32}"),
    ("Elastic", &["essu_"], Padded, Min(60), "{b98}=="),
    ("MongoDB Atlas", &["mdb_sa_sk_"], Slug, Min(40), "{u40}"),
    ("Neon", &["napi_"], Alnum, Min(64), "{n64}"),
    ("PlanetScale", &["pscale_tkn_", "pscale_pw_", "pscale_oauth_"], Wide, Min(32), "{u43}"),
    ("Prefect", &["pnu_", "pnb_"], Alnum, Min(36), "{a36}"),
    ("Supabase", &["sbp_", "sb_secret_"], Slug, Min(20), "{h40}"),
    // Vaults, identity and security
    ("1Password accounts", &["A3-"], Slug, Min(36), "{A6}-{A6}-{A5}-{A5}-{A5}-{A5}"),
    ("1Password services", &["ops_eyJ"], Padded, Min(40), "{a250}"),
    ("age", &["AGE-SECRET-KEY-1"], Upper, Min(58), "{A58}"),
    ("Aikido", &["AIK_CI_", "AIK_SECRET_"], Alnum, Min(20), "{a64}"),
    ("Authress", &["sc_", "ext_", "scauth_", "authress_"], Wide, Min(60), "{a9}.{a4}.acc_{b64}"),
    ("Dependency-Track", &["odt_"], Slug, Min(32), "{a32}"),
    ("Doppler people", &["dp.pt.", "dp.ct.", "dp.scim.", "dp.audit."], Alnum, Min(40), "{a43}"),
    ("Doppler services", &["dp.st.", "dp.sa."], Dotted, Min(40), "dev.{a43}"),
    ("Endor Labs", &["endr+"], Slug, Min(16), "{a16}"),
    ("Onfido", &["api_live.", "api_live_us.", "api_live_ca."], Dotted, Min(20), "{u11}.{u32}"),
    ("Persona", &["persona_production_"], Slug, Min(20), "{h8}-{h4}-{h4}-{h4}-{h12}"),
    ("Proof", &["prf_"], Slug, Min(20), "{a32}"),
    ("SonarQube", &["sqp_", "squ_", "sqa_"], Alnum, Min(40), "{h40}"),
    ("StackHawk", &["hawk."], Dotted, Min(41), "{u20}.{u20}"),
    ("Unkey", &["unkey_"], Alnum, Min(20), "{a24}"),
    ("Vault", &["hvs.", "hvb.", "hvr.", "b.AAAAAQ"], Slug, Min(24), "{u95}"),
    ("Vault before 1.10", &["s.", "r."], Alnum, Exact(24), "{a24}"),
    ("Zuplo", &["zpka_"], Slug, Min(41), "{h32}_{h8}"),
    // Monitoring and product analytics
    ("ConfigCat", &["configcat-sdk-1/"], Padded, Min(45), "{u22}/{u22}"),
    ("DevCycle", &["dvc_server_"], Slug, Min(8), "{h8}_{h24}"),
    ("Dynatrace", &["dt0c01.", "dt0s"], Dotted, Min(89), "{A24}.{A64}"),
    ("FullStory", &["na1.", "eu1."], Base64, Min(40), "{b100}"),
    ("Grafana", &["glsa_", "glc_", "eyJrIjoi"], Padded, Min(32), "{a32}_{h8}"),
    ("New Relic", &["NRAK-", "NRAA-", "NRII-", "NRIQ-", "NRRA-"], Slug, Min(27), "{A27}"),
    ("Pixie", &["px-api-", "px-dep-"], Slug, Min(36), "{h8}-{h4}-{h4}-{h4}-{h12}"),
    ("PostHog", &["phx_"], Slug, Min(40), "{a47}"),
    ("Rootly", &["rootly_"], Alnum, Min(64), "{h64}"),
    ("Sentry", &["sntrys_", "sntryu_"], Padded, Min(40), "{a120}_{a43}"),
    ("WakaTime", &["waka_"], Slug, Min(36), "{h8}-{h4}-{h4}-{h4}-{h12}"),
    // Payments, shops and shipping
    ("Amazon MWS", &["amzn.mws."], Slug, Min(36), "{h8}-{h4}-{h4}-{h4}-{h12}"),
    ("Asaas", &["aact_"], Wide, Min(25), "prod_{a90}"),
    ("Duffel", &["duffel_live_", "duffel_test_"], Padded, Min(43), "{u43}"),
    ("EasyPost", &["EZAK", "EZTK"], Alnum, Min(54), "{a54}"),
    ("eBay", &["PRD-"], Slug, Min(28), "{h12}-{h4}-{h4}-{h4}-{h4}"),
    ("Flexport", &["shltm_"], Slug, Min(40), "{u40}"),
    ("Flutterwave", &["FLWSECK-", "FLWSECK_TEST-"], Slug, Min(12), "{h32}-X"),
    ("GoCardless", &["live_"], Padded, Exact(40), "{u40}"),
    ("Lob", &["live_", "test_"], Hex, Exact(35), "{h35}"),
    ("Mercado Pago", &["APP_USR-"], Slug, Min(50), "{d16}-{d6}-{h32}-{d9}"),
    ("Mercury", &["mercury_production_"], Slug, Min(50), "wma_{a45}_yrucrem"),
    ("Midtrans", &["Mid-server-"], Slug, Min(10), "{u24}"),
    ("Paddle", &["pdl_live_apikey_", "pdl_sdbx_apikey_"], Slug, Min(50), "{n26}_{a22}_{a3}"),
    ("Plaid", &["access-production-", "access-development-"], Slug, Exact(36), "{h8}-{h27}"),
    ("Plaid sandbox", &["access-sandbox-"], Slug, Exact(36), "{h8}-{h4}-{h4}-{h4}-{h12}"),
    ("Polar", &["polar_at_", "polar_oat_", "polar_pat_"], Slug, Min(20), "{a43}"),
    ("Ramp", &["ramp_sec_"], Alnum, Min(48), "{a48}"),
    ("Shippo", &["shippo_live_", "shippo_test_"], Alnum, Min(40), "{h40}"),
    ("Shopify", &["shpat_", "shpca_", "shppa_", "shpss_"], Alnum, Min(30), "{h32}"),
    ("Square", &["sq0atp-", "sq0csp-"], Slug, Min(22), "{u43}"),
    ("Square access", &["EAAA"], Padded, Exact(60), "{u60}"),
    ("WorkOS, Highnote", &["sk_live_a2V5", "sk_test_a2V5"], Base64, Min(60), "{b71}"),
    ("Stripe", &["sk_live_", "sk_test_", "sk_prod_"], Alnum, Min(10), "{a99}"),
    ("Stripe, restricted", &["rk_live_", "rk_test_", "rk_prod_"], Alnum, Min(10), "{a24}"),
    ("Stripe webhooks", &["whsec_"], Base64, Min(16), "{a32}"),
    ("Checkout.com and others", &["sk_"], Slug, Min(36), "{h8}-{h4}-{h4}-{h4}-{h12}"),
    // Mail, chat and social networks
    ("Brevo", &["xkeysib-", "xsmtpsib-"], Slug, Min(64), "{h64}-{a16}"),
    ("Courier", &["pk_prod_"], Alnum, Exact(28), "{A28}"),
    ("Facebook", &["EAA"], Alnum, Min(100), "{a180}"),
    ("GC Notify", &["gcntfy-"], Slug, Min(75), "shop-{h36}-{h36}"),
    ("Klaviyo", &["pk_"], Alnum, Exact(34), "{h34}"),
    ("MailerSend", &["mlsn."], Alnum, Min(30), "{h64}"),
    ("Mailgun", &["key-"], Alnum, Exact(32), "{h32}"),
    ("OneSignal", &["os_v2_app_", "os_v2_org_"], Alnum, Min(100), "{n103}"),
    ("Pinterest", &["pina_"], Slug, Min(20), "{A90}"),
    ("SendGrid", &["SG."], Wide, Min(50), "{u22}.{u43}"),
    ("Slack", &["xoxb-", "xoxp-", "xoxa-", "xapp-"], Slug, Min(16), "{d12}-{d13}-{a24}"),
    ("Slack, older", &["xoxo-", "xoxr-", "xoxs-"], Slug, Min(16), "{d12}-{h64}"),
    ("Slack sessions", &["xoxc-", "xoxd-", "xoxe-", "xoxe.xox"], Wide, Min(16), "1-{a146}"),
    ("Telnyx", &["KEY"], Slug, Exact(55), "{H32}_{a22}"),
    ("Twilio", &["SK"], Hex, Exact(32), "{h32}"),
    // Other services
    ("42 Intra", &["s-s4t2ud-", "s-s4t2af-"], Alnum, Min(64), "{h64}"),
    ("Adafruit", &["aio_"], Alnum, Exact(28), "{a28}"),
    ("Adobe", &["p8e-"], Slug, Min(32), "{u32}"),
    ("Apify", &["apify_api_"], Alnum, Min(34), "{a36}"),
    ("Beamer", &["b_"], Padded, Exact(44), "{b43}="),
    ("Canva", &["cnvca"], Slug, Min(51), "{u51}"),
    ("ClickUp", &["pk_"], Slug, Exact(41), "{d8}_{A32}"),
    ("ClickUp, newer", &["pk_"], Slug, Exact(42), "{d9}_{A32}"),
    ("Close", &["api_"], Dotted, Exact(45), "{a22}.{a22}"),
    ("Contentful", &["CFPAT-"], Slug, Min(43), "{u43}"),
    ("Dropbox", &["sl."], Wide, Min(130), "u.{u140}"),
    ("EcoStruxure", &["AK1/"], Base64, Min(49), "{a12}/{a39}"),
    ("Figma", &["figd_"], Slug, Min(36), "{u40}"),
    ("Frame.io", &["fio-u-"], Padded, Min(64), "{u64}"),
    ("Ionic", &["ion_"], Alnum, Exact(42), "{a42}"),
    ("Lichess", &["lip_"], Slug, Min(16), "{a20}"),
    ("Linear", &["lin_api_", "lin_oauth_"], Alnum, Min(40), "{a40}"),
    ("Mapbox", &["sk.eyJ", "tk.eyJ"], Dotted, Min(50), "{a80}.{u22}"),
    ("Notion", &["ntn_", "secret_"], Alnum, Min(40), "{d11}{a35}"),
    ("Postman", &["PMAK-"], Slug, Min(50), "{h24}-{h34}"),
    ("ReadMe", &["rdme_"], Alnum, Min(70), "{n70}"),
    ("Samsara", &["samsara_api_"], Alnum, Min(26), "{a30}"),
    ("Shutterstock", &["v2/"], Alnum, Min(300), "{a388}"),
    ("Teamwork", &["tkn.v1_"], Base64, Min(70), "{a71}="),
    ("Typeform", &["tfp_"], Wide, Min(40), "{a44}_{a14}"),
    ("Ubidots", &["BBFF-", "BBUS-"], Alnum, Min(30), "{a30}"),
    ("Workato", &["wrka"], Dotted, Min(90), "eu-eyJ{a17}.eyJ{u90}.{u86}"),
    ("Zoho", &["1000."], Dotted, Exact(65), "{h32}.{h32}"),
    // Encodings
    ("A JSON web token", &["eyJ"], Jwt, Min(24), "{a33}.eyJ{u60}.{u43}"),
    ("A JSON web token in base64", &["ZXlK"], Padded, Min(60), "{b200}"),
    // Private keys in base64, as kubeconfig and CI variables hold them
    ("PKCS #8", &["LS0tLS1CRUdJTiBQUklWQVRF"], Base64, Min(20), "{b200}"),
    ("RSA", &["LS0tLS1CRUdJTiBSU0EgUFJJ"], Base64, Min(20), "{b200}"),
    ("DSA", &["LS0tLS1CRUdJTiBEU0EgUFJJ"], Base64, Min(20), "{b200}"),
    ("EC", &["LS0tLS1CRUdJTiBFQyBQUklW"], Base64, Min(20), "{b200}"),
    ("OpenSSH", &["LS0tLS1CRUdJTiBPUEVOU1NI"], Base64, Min(20), "{b200}"),
];

/// In these samples, `|` stands for the mark.
#[rustfmt::skip]
pub static MARKED: &[Row] = &[
    ("Azure AD", &["Q~"], Wide, Around(4, 31), "{u3}8|{u16}~{u8}.{a8}"),
    ("Azure services", &["JQQJ99"], Base64, Around(52, 26), "{a52}|{a26}"),
    ("Azure DevOps", &["AZDO"], Alnum, Around(76, 4), "{a76}|{a4}"),
    ("Mailchimp", &["-us"], Hex, Around(32, 1), "{h32}|{d2}"),
    ("MaxMind", &["_mmk"], Slug, Around(36, 0), "{a6}_{a29}|"),
    ("New Relic licences", &["NRAL"], Alnum, Around(36, 0), "{h32}FFFF|"),
    ("Salesforce", &["!A"], Dotted, Around(15, 79), "00D{a12}|{u50}.{a44}"),
    ("Telegram", &[":AA"], Slug, Around(10, 32), "{d10}|{u33}"),
    ("Telegram, older", &[":AA"], Slug, Around(9, 32), "{d9}|{u33}"),
    ("Terraform Cloud", &[".atlasv1."], Padded, Around(14, 60), "{a14}|{a67}"),
];

pub fn find_prefixed(text: &str, at: usize) -> Option<Span> {
    // Every token has at least 18 bytes, so shorter words need not be compared with the table.
    let is_long = || leading(head(&text[at..], 18), |b| Wide.has(b)).len() == 18;
    (starts_word(text, at) && is_long()).then(|| find(text, at, PREFIXED))?
}

/// The token that has its prefix or its mark at `at`.
pub fn find(text: &str, at: usize, rows: &[Row]) -> Option<Span> {
    let opens = |mark: &&&str| mark.bytes().zip(text[at..].bytes()).all(|(a, b)| a == b);
    rows.iter().find_map(|row| row.1.iter().filter(opens).find_map(|it| token(text, at, it, row)))
}

fn token(text: &str, at: usize, mark: &str, &(_, _, alphabet, length, _): &Row) -> Option<Span> {
    let (lead, least) = match length {
        Min(least) | Exact(least) => (0, least),
        Around(lead, least) => (lead, least),
    };
    let (start, from) = (at.checked_sub(lead)?, at + mark.len());
    let read = |text| leading(text, |b| alphabet.has(b)).trim_end_matches(['.', ':', '!']);
    // A JWT is known by the dot after its header, which may come late.
    let body = read(head(text.get(from..)?, if alphabet == Jwt { 1024 } else { 2 * least + 2 }));
    let random_part = text.get(if lead > 0 { start } else { from }..from + body.len())?;
    let is_joined = |c: char| c.is_ascii_alphanumeric() || "_-+/".contains(c);
    let is_apart = !text[..start].ends_with(['_', '-', '+', '/', '.'])
        && !text[from + body.len()..].starts_with(is_joined);
    let has_lead =
        || leading(random_part, |b| alphabet.has(b)).len() >= lead && starts_word(text, start);
    let fits = match length {
        Min(_) if alphabet == Jwt => body.find('.').is_some_and(|header| header >= 12),
        Min(_) => alphabet != Upper || body.len() == least,
        Exact(_) => body.len() == least && is_apart,
        Around(..) => has_lead() && (is_apart || least > 4),
    };
    // An identifier can begin like a token. It is recognised by being words in one letter case, or
    // in camel case after a prefix as short as `s.` or `sk_`.
    let is_cased =
        || [char::is_uppercase, char::is_lowercase].iter().all(|it| random_part.contains(it));
    let is_camel = || mark.len() == 2 || (mark.len() == 3 && random_part.contains('_'));
    let is_words = || random_part.split(['-', '_', '.', ':', '/']).all(shapes::is_identifier_part);
    let is_name = || alphabet != Upper && (!is_cased() || is_camel()) && is_words();
    (body.len() >= least && fits && !shapes::is_filler(random_part) && !is_name())
        .then(|| start..from + read(&text[from..]).len())
}

impl Alphabet {
    fn has(self, b: u8) -> bool {
        match self {
            Hex => b.is_ascii_hexdigit(),
            Upper => b.is_ascii_uppercase() || b.is_ascii_digit(),
            Alnum => b.is_ascii_alphanumeric(),
            Slug => is_slug_byte(b),
            Dotted | Jwt => is_slug_byte(b) || b == b'.',
            Base64 => is_base64_byte(b),
            Padded => is_base64_byte(b) || is_slug_byte(b),
            Wide => Padded.has(b) || b".:~%".contains(&b),
        }
    }
}
