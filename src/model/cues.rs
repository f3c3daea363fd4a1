//! What the wording of a message suggests. Only two wordings act: words for carrying on load a
//! task, and a plain yes or no answers the question just asked. No wording drops text or makes a
//! rule.

use super::text::words;

/// What a prompt is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intent {
    /// It only says to carry on.
    CarryOn,
    /// It only asks where things stand.
    Status,
    /// It only agrees, declines or thanks.
    Acknowledge,
    Request,
}

/// Longer prompts always say something of their own.
const STOCK_PHRASE_BYTES: usize = 120;

const CARRY_ON: &str = "continue|resume|proceed|carry on|go on|keep going|keep working|pick up|\
    pick it up|pick back up|finish it|finish up|finish what|finish the job|finish the task|finish the work|\
    continua|continuar|continuemos|prossiga|\
    prossegue|prosseguir|segue|siga|seguir|retome|retoma|retomar|continúa|sigue|continuez|reprends|\
    reprenez|weiter|weitermachen|fortsetzen|fortfahren|prosegui|продолжай|продолжи|продолжить|\
    продолжайте|继续|请继续|继续吧|繼續|続けて|続けてください|続行|계속|계속해|계속해줘";
/// These say to carry on only when they stand alone. With more words they are a new request.
const RETRY: &str = "try again|retry|tente de novo|tenta de novo|tente novamente";
const COURTESY: &str = "please|pls|ok|okay|so|hi|hey|hello|just|now|let|lets|s|us|can|could|would|\
    you|we|sorry|alright|por|favor|pode|vamos|bitte";
const STATUS: &str = "where were|where was|where are we|where did|where do|what were|what was|\
    status|catch me up|left to do|onde paramos|onde parou|onde parei|onde estamos|onde estávamos";
const FILLER: &str = "from|where|i|it|that|the|your|our|my|with|on|what|were|was|is|are|did|do|had|left|leave|\
    off|stopped|stop|started|doing|work|working|task|job|things|stand|last|previous|earlier|session|\
    time|yesterday|again|there|and|thanks|got|cut|interrupted|crashed|crash|died|killed|\
    closed|this|rest|before|back|been|have|de|do|onde|parou|paramos|\
    parei|você|o|a|com|trabalho|tarefa|aí|qual|é|mach|vous|te|il|plaît|пожалуйста";
const ACKNOWLEDGE: &str = "ok|okay|k|yes|y|yep|yeah|yup|sure|fine|good|great|nice|perfect|cool|\
    right|correct|agreed|approved|lgtm|thanks|thank you|thx|go ahead|go for it|do it|sounds good|\
    looks good|no|n|nope|not yet|sim|não|nao|beleza|certo|isso|obrigado|obrigada|valeu|pode ser|sí|\
    si|vale|gracias|oui|non|merci|ja|nein|danke|да|нет|好|好的|是|はい|네";
/// A plain yes or no. Those that are ordinary words too count only as a clause of their own.
const OPENING_YES: &str = "yes|yep|yeah|yup|oui";
const OPENING_NO: &str = "nope|no don t|no do not";
const YES: &str = "y|sim|sí|ja|да|是|はい|네";
const NO: &str = "no|n|não|nao|non|nein|нет|不|いいえ";
const RULE_OPENING: &str = "never|always|don t|dont|do not|avoid|remember|from now on|rule|note|\
    important|no|not|only|keep|leave|make sure|nunca|jamais|sempre|não|nao|evite|lembre|regra";

/// Lower-case words with a space on each side, so that a cue matches whole words only.
pub struct Words(String);

impl Words {
    pub fn of(text: &str) -> Self {
        let mut spaced = String::with_capacity(text.len() + 2);
        spaced.push(' ');
        for word in words(text) {
            if word.is_ascii() {
                spaced.push_str(word);
            } else {
                spaced.extend(word.chars().flat_map(char::to_lowercase));
            }
            spaced.push(' ');
        }
        spaced.make_ascii_lowercase();
        Self(spaced)
    }

    fn opens_with(rest: &str, cue: &str) -> bool {
        rest.as_bytes().get(cue.len()) == Some(&b' ') && rest.starts_with(cue)
    }

    pub fn begins(&self, cues: &str) -> bool {
        cues.split('|').any(|cue| Self::opens_with(&self.0[1..], cue))
    }

    pub fn holds(&self, cues: &str) -> bool {
        let starts: Vec<_> = self.0.match_indices(' ').map(|(at, _)| &self.0[at + 1..]).collect();
        // A substring search is faster, and rules out most cues.
        let mut present = cues.split('|').filter(|cue| self.0.contains(cue));
        present.any(|cue| starts.iter().any(|rest| Self::opens_with(rest, cue)))
    }

    /// Whether it holds one of `cues`, and besides that only the cues and words in `also`.
    fn says_only(&self, cues: &str, also: &[&str]) -> bool {
        let mut rest = &self.0[1..];
        while !rest.is_empty() {
            let known = also.iter().chain([&cues]).flat_map(|list| list.split('|'));
            match known.filter(|cue| Self::opens_with(rest, cue)).map(str::len).max() {
                Some(length) => rest = &rest[length + 1..],
                None => return false,
            }
        }
        self.holds(cues)
    }
}

pub fn intent(prompt: &str) -> Intent {
    if prompt.len() > STOCK_PHRASE_BYTES {
        return Intent::Request;
    }
    let words = Words::of(prompt);
    let also = [COURTESY, FILLER, STATUS, CARRY_ON, RETRY];
    if words.says_only(CARRY_ON, &also) || words.says_only(RETRY, &also) {
        Intent::CarryOn
    } else if words.says_only(STATUS, &[COURTESY, FILLER]) {
        Intent::Status
    } else if words.says_only(ACKNOWLEDGE, &[CARRY_ON, RETRY, "please|that|s|it|por|favor|pode"]) {
        Intent::Acknowledge
    } else {
        Intent::Request
    }
}

/// Whether words for carrying on come first in `prompt`, after any greeting, whatever follows them.
pub fn opens_with_carry_on(prompt: &str) -> bool {
    // A file or an identifier, as in "resume.pdf is broken", is not such a word.
    let opening = &prompt[..prompt.floor_char_boundary(STOCK_PHRASE_BYTES)];
    let is_plain =
        |it: &&str| !it.trim_matches(|c: char| !c.is_alphanumeric()).contains(['.', '/', '_', '-']);
    let plain = Vec::from_iter(opening.split_whitespace().take_while(is_plain)).join(" ");
    let words = Words::of(&plain).0;
    let is_courtesy = |word: &&str| word.is_empty() || COURTESY.split('|').any(|it| it == *word);
    Words::of(&Vec::from_iter(words.split(' ').skip_while(is_courtesy)).join(" ")).begins(CARRY_ON)
}

/// Whether words for carrying on stand anywhere near the start of `prompt`. What comes later in a long
/// prompt is mostly pasted.
pub fn mentions_carry_on(prompt: &str) -> bool {
    Words::of(&prompt[..prompt.floor_char_boundary(1000)]).holds(CARRY_ON)
}

/// Nearly every id and every position in a plan has a digit, and nearly no word has.
pub fn may_be_an_id(word: &str) -> bool {
    word.contains(|c: char| c.is_ascii_digit())
}

/// Whether `text` would tell a reader of a list what the work is. A rule or a bare choice does not.
pub fn names_work(text: &str) -> bool {
    let is_bare = text.len() < 20 && words(text).count() < 2;
    !is_bare && !sentences(text).all(|sentence| Words::of(sentence).begins(RULE_OPENING))
}

/// The plain yes or no that `text` opens with. "No new files" and "yes?" open with neither.
pub fn opening_verdict(text: &str) -> Option<bool> {
    let opening = &text[..text.floor_char_boundary(STOCK_PHRASE_BYTES)];
    let sentence = sentences(opening).next().filter(|it| !is_question(it))?;
    let words = Words::of(sentence.split([',', ';', '—', '，', '、']).next()?.split(" - ").next()?);
    let is_whole_word =
        opening.split_whitespace().next()?.split('.').nth(1).is_none_or(str::is_empty);
    match () {
        () if !is_whole_word => None,
        () if words.begins(OPENING_YES) || words.says_only(YES, &["please"]) => Some(true),
        () if words.begins(OPENING_NO) || words.says_only(NO, &["thanks"]) => Some(false),
        () => None,
    }
}

/// Whether the first sentence of `question` ends in the words of `ask`, as "Shall I push?" does in
/// "Push".
pub fn asks(question: &str, ask: &str) -> bool {
    let asked = Words::of(sentences(question).next().unwrap_or_default());
    words(ask).next().is_some() && asked.0.ends_with(&Words::of(ask).0)
}

fn is_question(sentence: &str) -> bool {
    sentence
        .trim_end_matches(|c: char| c.is_whitespace() || "*_\"')".contains(c))
        .ends_with(['?', '？', '؟'])
}

/// The question near the end of `reply`, with what follows it, such as a list of options.
pub fn closing_question(reply: &str) -> Option<&str> {
    const TAIL_BYTES: usize = 500;
    let tail = &reply[reply.ceil_char_boundary(reply.len().saturating_sub(TAIL_BYTES))..];
    let question = sentences(tail).find(|sentence| is_question(sentence))?;
    tail.find(question).map(|start| &tail[start..])
}

/// Splits `text` after each sentence and line. The pieces, joined, are `text` again.
pub fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let mut characters = rest.char_indices().peekable();
        let mut end = rest.len();
        while let Some((at, c)) = characters.next() {
            let before_space = characters.peek().is_some_and(|(_, next)| next.is_whitespace());
            // A number in a list, or "e.g.", ends no sentence.
            let ends_word = || {
                let word = rest[..at].rsplit(char::is_whitespace).next().unwrap_or_default();
                let opens_item = at <= 4 && (word.len() == 1 || word.parse::<u8>().is_ok());
                !opens_item
                    && !["e.g", "i.e", "vs", "cf", "ex"].contains(&word.trim_start_matches('('))
            };
            if "\n。！？".contains(c)
                || (before_space && ("!?".contains(c) || c == '.' && ends_word()))
            {
                end = rest.len() - rest[at + c.len_utf8()..].trim_start().len();
                break;
            }
        }
        let (sentence, after) = rest.split_at(end);
        rest = after;
        (!sentence.is_empty()).then_some(sentence)
    })
}

/// The words of `text` that look like a file or an identifier.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !(c.is_alphanumeric() || "_-./".contains(c)))
        .map(|word| word.trim_end_matches(['.', '-']).trim_start_matches("./"))
        .filter(|word| word.len() > 3 && word.contains(['.', '/', '_']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompt_that_only_says_to_go_on_is_told_from_one_that_asks_for_more() {
        let cases = [
            ("continue", Intent::CarryOn),
            ("Please CONTINUE from where you left off.", Intent::CarryOn),
            ("ok, let's pick up where we stopped", Intent::CarryOn),
            ("pode continuar de onde parou, por favor", Intent::CarryOn),
            ("Sorry, the session crashed. Finish the job.", Intent::CarryOn),
            ("finish the session store", Intent::Request),
            ("继续", Intent::CarryOn),
            ("Where were we?", Intent::Status),
            ("what's the status?", Intent::Status),
            ("yes please", Intent::Acknowledge),
            ("yes, continue", Intent::Acknowledge),
            ("Go ahead.", Intent::Acknowledge),
            ("continue the parser in lexer.rs", Intent::Request),
            ("don't continue", Intent::Request),
            ("add a resume button", Intent::Request),
            ("git status", Intent::Request),
            ("", Intent::Request),
        ];
        for (prompt, expected) in cases {
            assert_eq!(intent(prompt), expected, "{prompt}");
        }
    }

    #[test]
    fn words_for_carrying_on_may_open_a_prompt_or_stand_later_in_it() {
        for (prompt, opens, mentions) in [
            ("continue but skip the docs", true, true),
            ("OK, let's pick up where we left off with the exporter", true, true),
            ("Pode continuar, mas sem os testes", true, true),
            ("the exporter: keep going", false, true),
            ("don't continue", false, true),
            ("resume.pdf does not open", false, true),
            ("retry failed uploads three times", false, false),
            ("discontinue the old API", false, false),
        ] {
            assert_eq!(
                (opens_with_carry_on(prompt), mentions_carry_on(prompt)),
                (opens, mentions),
                "{prompt}"
            );
        }
    }

    #[test]
    fn sentences_rejoin_and_keep_file_names_whole() {
        let text = "Fix a.py in it. 1. Use e.g. ruff!\n\n次へ。Done";
        let pieces: Vec<_> = sentences(text).collect();
        assert_eq!(pieces, ["Fix a.py in it. ", "1. Use e.g. ruff!\n\n", "次へ。", "Done"]);
    }

    #[test]
    fn a_closing_question_comes_with_its_options() {
        let reply = "I looked. Which store?\n1. SQLite\n2. Files";
        assert_eq!(closing_question(reply), Some("Which store?\n1. SQLite\n2. Files"));
        assert_eq!(closing_question("Fetched /a?b=1. Done."), None);
    }
}
