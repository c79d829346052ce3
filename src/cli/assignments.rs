//! `NAME=VALUE`, as `--set`, `--vary` and `--field` take it.

use unicode_normalization::UnicodeNormalization;

use crate::check::{param_named, value_for};
use crate::diagnostic::{Result, quoted, usage};
use crate::program::{ParamId, Program, Value};

pub(super) fn assignment(text: &str) -> std::result::Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write a name, then `=`, then its value")?;
    Ok((name.trim().into(), value.into()))
}

/// Of two values for one name, the first would be lost. Each name comes with its flag.
pub(super) fn must_differ<'a>(names: impl Iterator<Item = (&'a str, &'a str)>) -> Result<()> {
    let mut seen: Vec<String> = Vec::new();
    for (flag, name) in names {
        let name: String = name.nfc().collect();
        if seen.contains(&name) {
            let help = match flag {
                "--vary" => format!("give all of its values at once: `--vary {name}=a,b,c`"),
                _ => format!("keep one `{flag}` for it"),
            };
            return Err(usage(format!("{} is given twice", quoted(&name)), help));
        }
        seen.push(name);
    }
    Ok(())
}

/// The names of some assignments, each with this flag.
pub(super) fn names<'a>(
    flag: &'a str,
    given: &'a [(String, String)],
) -> impl Iterator<Item = (&'a str, &'a str)> + Clone {
    given.iter().map(move |(name, _)| (flag, name.as_str()))
}

pub(super) fn settings(
    program: &Program,
    given: &[(String, String)],
) -> Result<Vec<(ParamId, Value)>> {
    let setting = |(name, text): &(String, String)| {
        let param = param_named(program, name)?;
        Ok((param, value_for(program, param, text)?))
    };
    given.iter().map(setting).collect()
}
