//! The rows that have a peer or a floor beside them, as bars on a logarithmic scale.

use crate::peers;
use crate::report::{Figure, OURS, Row};

const LINE: usize = 18;
const LEFT: f64 = 190.0;
/// The width of a factor of ten. The scale runs from 0.1 ms to 100 s.
const DECADE: f64 = 85.0;

pub fn svg(rows: &[Row]) -> String {
    let (mut body, mut y) = (String::new(), LINE);
    let has_peer = |row: &&Row| row.beside.iter().any(|(name, _)| peers::is_one(name));
    let any_peer = rows.iter().any(|row| has_peer(&row));
    let is_shown = |row: &&Row| if any_peer { has_peer(row) } else { !row.beside.is_empty() };
    for row in rows.iter().filter(|row| matches!(row.ours, Figure::Ms(_))).filter(is_shown) {
        y += LINE * 3 / 2;
        body += &text(10.0, y, r#" font-weight="bold""#, &row.work);
        let others = row.beside.iter().map(|(name, figure)| (name.as_str(), *figure));
        for (name, figure) in [(OURS, row.ours)].into_iter().chain(others) {
            let (Figure::Ms(time) | Figure::OverMs(time)) = figure else { continue };
            y += LINE;
            let width = ((time.log10() + 1.0) * DECADE).max(1.0);
            let colour = match name {
                OURS => "#0b6bcb",
                _ if peers::is_one(name) => "#d9822b",
                _ => "#9aa4ad",
            };
            body += &text(LEFT - 8.0, y, r#" text-anchor="end""#, name);
            body += &format!(
                r#"<rect x="{LEFT}" y="{}" width="{width:.0}" height="13" fill="{colour}"/>"#,
                y - 11
            );
            body += &text(LEFT + width + 6.0, y, "", &figure.to_string());
        }
    }
    let title = text(10.0, LINE, "", "Wall time on a logarithmic scale. Shorter is better.");
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="760" height="{}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="white"/>
{title}{body}</svg>
"#,
        y + LINE
    )
}

fn text(x: f64, y: usize, attributes: &str, words: &str) -> String {
    let words = words.replace('`', "").replace('&', "&amp;").replace('<', "&lt;");
    format!("<text x=\"{x:.0}\" y=\"{y}\"{attributes}>{words}</text>\n")
}
