//! Writes each fuzz target's first inputs into `.fuzz/corpus`.

#[path = "../tests/support/mod.rs"]
mod support;

fn main() -> std::io::Result<()> {
    for (target, _) in support::seeds::TARGETS {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(".fuzz/corpus").join(target);
        std::fs::create_dir_all(&folder)?;
        for (index, seed) in support::seeds::of(target).into_iter().enumerate() {
            std::fs::write(folder.join(format!("seed-{index}")), seed)?;
        }
    }
    Ok(())
}
