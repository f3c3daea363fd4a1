//! Changes JSON lines so that they stay valid. Most changes to their bytes would stop at the syntax.

use fastrand::Rng;
use libfuzzer_sys::fuzzer_mutate;
use serde_json::{Value, json};

/// `data` with one line changed, moved or repeated. None if the chosen line is not JSON.
pub fn mutated(data: &[u8], rng: &mut Rng) -> Option<Vec<u8>> {
    let mut lines = Vec::from_iter(data.split(|byte| *byte == b'\n').map(<[u8]>::to_vec));
    let (at, other) = (rng.choice(1..lines.len())?, rng.choice(1..lines.len())?);
    let mut value: Value = serde_json::from_slice(&lines[at]).ok()?;
    match rng.u8(..12) {
        0 => lines.swap(at, other),
        1 => lines.insert(other, lines[at].clone()),
        _ => {
            let mut donor = serde_json::from_slice(&lines[other]).unwrap_or_default();
            change(part(&mut value, rng), part(&mut donor, rng).take(), rng);
            lines[at] = value.to_string().into();
        }
    }
    Some(lines.join(&b'\n'))
}

fn part<'a>(value: &'a mut Value, rng: &mut Rng) -> &'a mut Value {
    let size = value.as_array().map(Vec::len).or(value.as_object().map(|it| it.len()));
    match (rng.choice(0..size.unwrap_or(0)).filter(|_| rng.u8(..10) > 0), value) {
        (Some(at), Value::Array(items)) => part(&mut items[at], rng),
        (Some(at), Value::Object(fields)) => part(fields.values_mut().nth(at).unwrap(), rng),
        (_, value) => value,
    }
}

fn change(value: &mut Value, donor: Value, rng: &mut Rng) {
    let edges =
        json!([null, true, "", [], {}, 0, -1, 1e300, i32::MAX, i64::MIN, i64::MAX, u64::MAX]);
    match value {
        Value::String(text) if rng.u8(..4) > 0 => *text = mutated_text(text),
        Value::Object(fields) if rng.bool() => drop(fields.insert(mutated_text(""), donor)),
        _ if rng.bool() => *value = donor,
        _ => *value = rng.choice(edges.as_array().unwrap()).unwrap().clone(),
    }
}

fn mutated_text(text: &str) -> String {
    let mut bytes = [text.as_bytes(), &[0; 64]].concat();
    let size = fuzzer_mutate(&mut bytes, text.len(), text.len() + 64);
    String::from_utf8_lossy(&bytes[..size]).into_owned()
}
