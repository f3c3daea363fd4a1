//! Changes a YAML text to hold a new tree, touching only the values that differ.

use serde_json::{Map, Value};
use yaml_edit::{Mapping, ScalarValue, Sequence, YamlFile, YamlNode};

use super::lookup::Lookup;
use super::yaml;
use crate::formats::markdown::line_ending;
use crate::model::text::quoted;

/// Keys that hold story ids. AIOX reads a bare `11.10` as 11.1, so a write quotes these.
const ID_KEYS: [&str; 4] = ["current_story", "story", "stories_done", "stories_pending"];

/// None if the edited text would not read back as exactly `new`.
pub fn rewrite(text: &str, new: &Value) -> Option<String> {
    let old = yaml::parse(text).ok()?;
    let body = text.trim_start_matches('\u{feff}');
    let bom = &text[..text.len() - body.len()];
    let mut plain = body.replace("\r\n", "\n");
    if !plain.is_empty() && !plain.ends_with('\n') {
        plain.push('\n');
    }
    if old.is_null() {
        plain += &serde_saphyr::to_string(new).ok()?;
    } else {
        let file: YamlFile = plain.parse().ok()?;
        update_mapping(&file.document()?.as_mapping()?, &old, new.as_object()?)?;
        plain = with_ids_quoted(&file.to_string())?;
    }
    let edited = format!("{bom}{}", with_endings_of(body, &plain));
    (yaml::parse(&edited).ok()? == *new).then_some(edited)
}

/// Lines that did not change keep their own ending, so a file of mixed endings stays as it was.
fn with_endings_of(original: &str, edited: &str) -> String {
    let usual = line_ending(original);
    let mut endings = std::collections::HashMap::new();
    for line in original.split_inclusive('\n').filter(|line| line.ends_with('\n')) {
        endings.entry(line.trim_end_matches(['\r', '\n'])).or_insert(line_ending(line));
    }
    edited.lines().flat_map(|line| [line, endings.get(line).copied().unwrap_or(usual)]).collect()
}

fn update_mapping(mapping: &Mapping, old: &Value, new: &Map<String, Value>) -> Option<()> {
    // The keys as the file spells them: `1` and `'1'` are different keys to the editor.
    let spelled = old.entries().zip(mapping.iter());
    let present: Vec<_> =
        spelled.map(|((name, was), (key, node))| (name, was, key, node)).collect();
    for (name, value) in new.iter().filter(|(name, _)| old.get(name).is_none()) {
        put(mapping, name.as_str(), value)?;
    }
    for (name, was, key, node) in present {
        match (new.get(name), node) {
            (None, _) => drop(mapping.remove(&key)),
            (Some(Value::Object(map)), YamlNode::Mapping(inner)) if !map.is_empty() => {
                if was.entries().next().is_some() {
                    update_mapping(&inner, was, map)?;
                } else {
                    put(mapping, &key, &new[name])?;
                }
            }
            (Some(Value::Array(items)), YamlNode::Sequence(inner))
                if !items.is_empty() && !inner.is_empty() =>
            {
                update_sequence(&inner, was.items(), items)?;
            }
            (Some(value), _) if value != was => put(mapping, &key, value)?,
            _ => {}
        }
    }
    Some(())
}

/// Items are only ever removed or added at the end, so those that stay keep their comments.
fn update_sequence(list: &Sequence, old: &[Value], new: &[Value]) -> Option<()> {
    let mut wanted = new.iter().peekable();
    let gone: Vec<_> = (0..).zip(old).filter(|(_, was)| wanted.next_if_eq(was).is_none()).collect();
    for item in wanted {
        list.push(inline(item)?);
    }
    for (index, _) in gone.into_iter().rev() {
        list.remove(index);
    }
    Some(())
}

/// `text` with quotes around each story id that would pass for a decimal number.
fn with_ids_quoted(text: &str) -> Option<String> {
    fn collect(node: &YamlNode, holds_ids: bool, places: &mut Vec<usize>) {
        match node {
            YamlNode::Mapping(mapping) => mapping.iter().for_each(|(key, value)| {
                collect(&value, ID_KEYS.contains(&key.to_string().as_str()), places);
            }),
            YamlNode::Sequence(list) => {
                list.values().for_each(|item| collect(&item, holds_ids, places));
            }
            YamlNode::Scalar(scalar) if holds_ids => {
                let (spelled, range) = (scalar.to_string(), scalar.byte_range());
                if spelled.contains('.') && spelled.parse::<f64>().is_ok() {
                    places.extend([range.start as usize, range.end as usize]);
                }
            }
            _ => {}
        }
    }
    let mut places = vec![0];
    let file: YamlFile = text.parse().ok()?;
    collect(&YamlNode::Mapping(file.document()?.as_mapping()?), false, &mut places);
    places.push(text.len());
    let pieces: Option<Vec<_>> = places.array_windows().map(|&[a, b]| text.get(a..b)).collect();
    Some(pieces?.join("'"))
}

fn put(mapping: &Mapping, key: impl yaml_edit::AsYaml, value: &Value) -> Option<()> {
    let in_block = !mapping.is_flow_style();
    match value {
        Value::Object(map) if in_block && !map.is_empty() => {
            mapping.set(&key, Mapping::new_pending_block());
            update_mapping(&mapping.get_mapping(&key)?, &Value::Null, map)?;
        }
        Value::Array(items) if in_block && !items.is_empty() => {
            mapping.set(&key, Sequence::new_pending_block());
            update_sequence(&mapping.get_sequence(&key)?, &[], items)?;
        }
        Value::String(text) if in_block && is_paragraph(text) => {
            mapping.set(&key, ScalarValue::literal(text));
        }
        _ => mapping.set(&key, inline(value)?),
    }
    Some(())
}

/// Several lines that a literal block holds exactly.
fn is_paragraph(text: &str) -> bool {
    let plain = |line: &str| !line.is_empty() && line.trim() == line && is_printable(line);
    text.contains('\n') && text.split('\n').all(plain)
}

fn is_printable(text: &str) -> bool {
    !text.contains(|c| crate::model::text::is_unprintable(c) || NOT_IN_YAML.contains(&c))
}

const NOT_IN_YAML: [char; 3] = ['\u{feff}', '\u{fffe}', '\u{ffff}'];

/// Whether `text` is a name, such as `PAUSE`, that no YAML reader takes for anything but a string.
fn is_name(text: &str) -> bool {
    let special = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphabetic() || c == '_')
        && !special.iter().any(|word| word.eq_ignore_ascii_case(text))
}

/// `value` on one line.
fn inline(value: &Value) -> Option<YamlNode> {
    let spelled = match value {
        Value::String(text) if is_name(text) => text.clone(),
        Value::String(text) if is_printable(text) => format!("'{}'", text.replace('\'', "''")),
        Value::String(text) => NOT_IN_YAML
            .iter()
            .fold(quoted(text), |text, &c| text.replace(c, &format!("\\u{:04x}", u32::from(c)))),
        other => other.to_string(),
    };
    let file: YamlFile = format!("value: {spelled}").parse().ok()?;
    file.document()?.get("value")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn edited(text: &str, change: impl FnOnce(&mut Value)) -> String {
        let mut value = yaml::parse(text).unwrap();
        change(&mut value);
        rewrite(text, &value).unwrap_or_else(|| panic!("{text} cannot become {value}"))
    }

    #[test]
    fn only_the_changed_values_move() {
        let text = "\u{feff}# top\r\ns:\r\n  a: 1  # why\r\n\r\n  # next\r\n  b:  keep\n  1: x\r\n";
        let after = edited(text, |value| {
            *value.slot("s.a") = json!("11.10");
            *value.slot("s.1") = json!(null);
        });
        assert_eq!(after, text.replace("a: 1 ", "a: '11.10' ").replace("1: x", "1: null"));
    }

    #[test]
    fn bare_story_ids_are_quoted() {
        let text =
            "version: 1.2\ncurrent_story: 11.10  # ahead\nstories_done:\n  - 1.10 # ok\n  - 2\n";
        let expected = text.replace(" 11.10", " '11.10'").replace(" 1.10", " '1.10'");
        assert_eq!(edited(text, |_| ()), expected);
    }

    const SHAPES: [&str; 14] = [
        " x",
        " x # own",
        "",
        " []",
        " {}",
        " [x, y]",
        " {p: x}",
        "\n    - x\n    - y",
        "\n  - x\n  - y",
        "\n    - id: x\n      k: 1\n    - y",
        "\n    p: x\n    q:\n      - r",
        " |-\n    one\n    two",
        " >-\n    one\n    two",
        " \"one\n    two\"",
    ];

    #[test]
    fn any_shape_becomes_any_other_and_the_comments_around_it_stay() {
        let targets = json!([
            null, 3, "z", "one\nthree", [], {}, ["y"], ["x"], ["x", "y", "z"], ["z"], {"p": "x", "n": ["a"]},
            {"n": {"m": "a\nb", "o": 1}}
        ]);
        let mut faults = Vec::new();
        for shape in SHAPES {
            for after in ["", "  # below\n  z: 1\n", "\n# below\nt: 1\n"] {
                let text = format!("s:\n  # above\n  a: 1\n  k:{shape}\n{after}");
                let old = yaml::parse(&text).unwrap();
                for (path, target) in
                    targets.items().iter().flat_map(|t| [("s.k", t), ("s.new", t)])
                {
                    let mut new = old.clone();
                    *new.slot(path) = target.clone();
                    let mut less = old.clone();
                    less.slot("s").remove_key("k");
                    for new in [new, less] {
                        let kept = |out: &String| {
                            out.contains("# above") && out.contains("# below") != after.is_empty()
                        };
                        if !rewrite(&text, &new).as_ref().is_some_and(kept) {
                            faults.push(format!("{text:?} -> {new}: {:?}", rewrite(&text, &new)));
                        }
                    }
                }
            }
        }
        faults.sort();
        faults.dedup();
        assert!(faults.is_empty(), "{}\n{}", faults.len(), faults.join("\n"));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(crate::testing::cases(256))
        })]

        #[test]
        fn any_text_stays_text(text in "([ \n\r\t:#'\"\\\\|>&*{\\[,a1-]|\\PC|\u{85}|\u{feff}|\u{0}){0,12}") {
            let new = json!({"s": {"a": text, "b": [text], "c": {"d": text}}});
            for old in ["s:\n  a: 1\n", "s: {a: 1}\n"] {
                prop_assert!(rewrite(old, &new).is_some());
            }
        }
    }
}
