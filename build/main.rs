//! The build script: how the binary is linked, and the table of word weights.

mod linking;
#[path = "../src/model/wording/terms.rs"]
mod terms;
mod weights;

fn main() {
    println!("cargo::rerun-if-changed=build");
    linking::choose();
    weights::write();
}

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_default()
}
