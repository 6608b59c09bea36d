//! The check that no output would destroy an input, or another output.

use std::path::{Path, PathBuf};

use same_file::Handle;

use crate::{Options, Outcome};

/// What a path leads to, through any kind of link.
#[derive(PartialEq)]
enum Place {
    Existing(Handle),
    New(PathBuf),
}

impl Place {
    /// `None` for a pipe or a device, which nothing can destroy.
    fn of(path: &Path) -> Option<Self> {
        if path.exists() {
            return path.is_file().then(|| Handle::from_path(path).ok().map(Self::Existing))?;
        }
        let mut path = std::path::absolute(path).ok()?;
        if let Ok(target) = path.read_link() {
            path = path.parent()?.join(target);
        }
        let resolved = path
            .parent()?
            .canonicalize()
            .ok()
            .map(|folder| folder.join(path.file_name().unwrap_or_default()));
        Some(Self::New(resolved.unwrap_or(path)))
    }
}

/// Where the shell sends standard output, if that is a file.
fn standard_output() -> Option<Place> {
    let is_file =
        |handle: &Handle| handle.as_file().metadata().is_ok_and(|metadata| metadata.is_file());
    Handle::stdout().ok().filter(is_file).map(Place::Existing)
}

pub fn is_same_file(first: &Path, second: &Path) -> bool {
    Place::of(first).is_some_and(|place| Some(place) == Place::of(second))
}

pub fn check(options: &Options) -> Outcome<()> {
    let outputs = [
        ("--save", options.save.as_deref()),
        ("--output", options.output_file()),
        ("--answers", options.answers.as_deref()),
        ("--report", options.report.as_deref()),
    ];
    let mut written = Vec::new();
    for (option, path) in outputs {
        let place = match path {
            Some(path) if path.as_os_str() == "-" => {
                return Err(
                    format!("{option} needs a file: standard output has the forecasts").into()
                );
            }
            Some(path) => Place::of(path),
            None if option == "--output" => standard_output(),
            None => None,
        };
        let Some(place) = place else { continue };
        if let Place::New(path) = &place
            && let Some(folder) = path.parent().filter(|folder| !folder.is_dir())
        {
            return Err(format!("{option}: the folder {} does not exist", folder.display()).into());
        }
        let loaded = options.load.iter().filter(|_| option != "--save");
        let mut inputs =
            options.files.iter().chain(loaded).filter_map(|path| match path.to_str() {
                Some("-") => Handle::stdin().ok().map(Place::Existing),
                _ => Place::of(path),
            });
        if inputs.any(|input| input == place) || written.contains(&place) {
            return Err(format!(
                "{option} would overwrite the input, or another output: choose another file"
            )
            .into());
        }
        written.push(place);
    }
    Ok(())
}
