//! Every tool call of an agent starts this binary twice, so it is linked to start quickly.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = |key: &str| std::env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    if target("OS") == "linux"
        && target("ENV") == "gnu"
        && !target("FEATURE").contains("crt-static")
    {
        // Relocating our tables at each start costs as much as the hook's own work. The stack, the
        // heap and libc are still placed at random.
        println!("cargo::rustc-link-arg-bins=-no-pie");
        // One shared library fewer to find and map.
        println!(
            "cargo::rustc-link-arg-bins=-Wl,--push-state,--whole-archive,-l:libgcc_eh.a,--pop-state"
        );
    }
}
