//! Every tool call of an agent starts this binary twice, so it is linked to start quickly.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::variable;

pub fn choose() {
    let target = |key: &str| variable(&format!("CARGO_CFG_TARGET_{key}"));
    if target("OS") != "linux" || target("ENV") != "gnu" || target("FEATURE").contains("crt-static")
    {
        return;
    }
    // Relocating our tables at each start costs as much as the hook's own work. The stack and the
    // heap are still placed at random.
    link("-no-pie");
    if variable("PROFILE") == "release" && has_static_libc() {
        link_statically();
    } else {
        // One shared library fewer to find and map.
        link("-Wl,--push-state,--whole-archive,-l:libgcc_eh.a,--pop-state");
    }
}

/// Some systems ship it as a separate package, and another target's compiler is not `cc`.
fn has_static_libc() -> bool {
    let asked = Command::new("cc").arg("-print-file-name=libc.a").output();
    variable("HOST") == variable("TARGET") && asked.is_ok_and(|it| it.stdout.starts_with(b"/"))
}

/// A package cannot turn `crt-static` on for itself, and without it rustc asks for the shared
/// libraries. So the linker first finds scripts of their names, which lead to the archives.
fn link_statically() {
    let folder = variable("OUT_DIR");
    for (name, archives) in [
        ("libc.so", "-l:libc.a -l:libgcc.a -l:libgcc_eh.a"),
        ("libgcc_s.so", "-l:libgcc_eh.a"),
        ("libm.so", "-l:libm.a"),
    ] {
        fs::write(Path::new(&folder).join(name), format!("GROUP({archives})\n"))
            .expect("the build folder is writable");
    }
    link(&format!("-L{folder}"));
    link("-static");
}

fn link(argument: &str) {
    println!("cargo::rustc-link-arg-bins={argument}");
}
