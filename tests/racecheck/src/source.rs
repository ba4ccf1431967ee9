//! A kernel's text: its lines, and its way through naga's front end.

use std::error::Error as _;

use naga::back::pipeline_constants::process_overrides;
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{Module, ShaderStage, Span};

use crate::{Error, Line, Result};

/// naga lacks this built-in function.
const ELECT: &str = "\nfn subgroupElect() -> bool { return subgroupExclusiveAdd(1u) == 0u; }\n";

pub struct Source {
    text: String,
    line_starts: Vec<usize>,
}

impl Source {
    pub fn new(text: &str) -> Result<Self> {
        if u32::try_from(text.len() + ELECT.len()).is_err() {
            return Err(Error::new("the source is over 4 GiB long"));
        }
        let text = text.trim_start_matches('\u{feff}').to_owned();
        let ends = text.match_indices('\n').map(|(at, _)| at + 1);
        Ok(Self { line_starts: [0].into_iter().chain(ends).collect(), text })
    }

    /// The valid module whose only entry point is `main`, with its overrides at their defaults.
    pub fn parse(&self) -> Result<(Module, ModuleInfo)> {
        let text = for_naga(&self.text);
        let module = naga::front::wgsl::parse_str(&text)
            .map_err(|error| invalid(&error.emit_to_string(&text)))?;
        let info = Validator::new(ValidationFlags::all(), Capabilities::all())
            .validate(&module)
            .map_err(|error| invalid(&error.emit_to_string(&text)))?;
        let main = (ShaderStage::Compute, "main");
        if !module.entry_points.iter().any(|entry| (entry.stage, entry.name.as_str()) == main) {
            return Err(Error::new("there is no @compute entry point named `main`"));
        }
        if module.entry_points.len() == 1 && module.overrides.is_empty() {
            return Ok((module, info));
        }
        let (module, info) = process_overrides(&module, &info, Some(main), &Default::default())
            .map_err(|error| {
                let cause = error.source().map(|cause| format!(": {cause}")).unwrap_or_default();
                Error::new(format!("cannot give the overrides their defaults: {error}{cause}"))
            })?;
        Ok((module.into_owned(), info.into_owned()))
    }

    /// The number of the line on which a span begins, counted from 1.
    pub fn line_of(&self, span: Span) -> Option<u32> {
        let start = span.to_range()?.start;
        Some(self.line_starts.partition_point(|&line| line <= start) as u32)
    }

    pub fn line(&self, number: u32) -> Line {
        let start = self.line_starts[number as usize - 1];
        Line { number, text: self.text[start..].lines().next().unwrap_or("").trim().to_owned() }
    }
}

fn invalid(diagnostic: &str) -> Error {
    Error::new(format!("not valid WGSL: {}", diagnostic.trim_start_matches("error: ").trim_end()))
}

/// Browsers require `enable subgroups;` and naga refuses it, so it is blanked. Nothing moves.
fn for_naga(text: &str) -> String {
    let tokens = tokens(text);
    let mut adapted = text.to_owned();
    for directive in tokens.split_inclusive(|&(_, token)| token == ";") {
        let [(_, "enable"), names @ .., _] = directive else { continue };
        let Some(at) = names.iter().position(|&(_, name)| name == "subgroups") else { continue };
        let blanked = match names.iter().filter(|&&(_, token)| token != ",").count() {
            1 => directive,
            _ => &names[at..names.len().min(at + 2)],
        };
        for &(start, token) in blanked {
            adapted.replace_range(start..start + token.len(), &" ".repeat(token.len()));
        }
    }
    let mut elects = tokens.windows(2).filter(|pair| pair[1].1 == "subgroupElect").peekable();
    if elects.peek().is_some() && elects.all(|pair| pair[0].1 != "fn") {
        adapted.push_str(ELECT);
    }
    adapted
}

/// The words and the other characters outside comments, each with its position.
fn tokens(text: &str) -> Vec<(usize, &str)> {
    let in_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut tokens, mut at, mut comments) = (Vec::new(), 0, 0);
    while let Some(first) = text[at..].chars().next() {
        let rest = &text[at..];
        let until = |end: Option<usize>| end.unwrap_or(rest.len());
        at += if rest.starts_with("/*") {
            comments += 1;
            2
        } else if comments > 0 && rest.starts_with("*/") {
            comments -= 1;
            2
        } else if comments > 0 || first.is_whitespace() {
            first.len_utf8()
        } else if rest.starts_with("//") {
            until(rest.find('\n'))
        } else {
            let len = until(rest.find(|c| !in_word(c))).max(first.len_utf8());
            tokens.push((at, &rest[..len]));
            len
        };
    }
    tokens
}
