//! Tests on recordings of Codex 0.177.4, and on settings as people save them.
