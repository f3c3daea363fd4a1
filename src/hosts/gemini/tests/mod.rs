//! Tests on recordings of Gemini CLI 0.72.0, and on settings as people save them.

mod records;
mod wiring;
