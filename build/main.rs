//! The build script: how the binary is linked.

mod linking;

fn main() {
    println!("cargo::rerun-if-changed=build");
    linking::choose();
}

fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_default()
}

/// Writes a file to the build's own folder, and gives its path.
fn write_out(name: &str, content: &str) -> String {
    let path = format!("{}/{name}", variable("OUT_DIR"));
    std::fs::write(&path, content).expect("the build folder is writable");
    path
}
