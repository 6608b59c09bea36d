//! Turns the pages under `docs` into the modules of `manual`, with their links pointing at each other.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const FOLDERS: [&str; 3] = ["", "models", "papers"];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=docs");
    let mut code = String::new();
    for folder in FOLDERS {
        for page in pages(folder)? {
            let text = fs::read_to_string(Path::new("docs").join(&page))?;
            writeln!(
                code,
                "#[doc = {:?}]\npub mod {} {{}}",
                with_module_links(&text, folder),
                module_of(&page)
            )?;
        }
    }
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("manual.rs"), code)?)
}

/// The pages of a folder, as paths from `docs`.
fn pages(folder: &str) -> io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(Path::new("docs").join(folder))?;
    let mut pages = entries
        .map(|entry| Ok(Path::new(folder).join(entry?.file_name())))
        .collect::<io::Result<Vec<_>>>()?;
    pages.retain(|page| page.extension().is_some_and(|extension| extension == "md"));
    Ok(pages)
}

/// `models_ets` for `models/ets.md`, and `models` for `models/README.md`.
fn module_of(page: &Path) -> String {
    let path = page.with_extension("").to_string_lossy().replace(['/', '\\', '-'], "_");
    path.trim_end_matches("_README").into()
}

fn with_module_links(text: &str, folder: &str) -> String {
    let mut parts = text.split("](");
    let start = parts.next().unwrap_or_default().to_string();
    parts.fold(start, |text, part| {
        match part.split_once(".md").filter(|(page, _)| !page.contains([')', ':'])) {
            Some((page, rest)) => {
                let page = page
                    .strip_prefix("../")
                    .map_or_else(|| Path::new(folder).join(page), PathBuf::from);
                format!("{text}](crate::manual::{}{rest}", module_of(&page))
            }
            None => format!("{text}]({part}"),
        }
    })
}
