//! `--verify-diagnostics`: checks errors against `expected-error` comments, as MLIR does.

use deeploy_dialects::ir::{Diagnostic, Error, Result};
use pliron::combine::stream::position::SourcePosition;
use pliron::location::{Location, Source};

use super::diagnostics::position;

const KEYWORD: &str = "expected-error";

struct Expectation<'a> {
    /// Where the comment is.
    location: Location,
    /// The line of the error, or `None` for an error that has no place.
    line: Option<usize>,
    /// A part of the error's text, which is its reason and then its remedy.
    message: &'a str,
}

impl Expectation<'_> {
    fn is_met_by(&self, diagnostic: &Diagnostic) -> bool {
        position(&diagnostic.location).map(|(line, _)| line) == self.line
            && diagnostic.to_string().contains(self.message)
    }
}

/// Succeeds if `produced` are exactly the errors that the comments in `text` expect.
pub fn check(text: &str, mut produced: Vec<Diagnostic>) -> Result<()> {
    let lines: Vec<_> = text.lines().collect();
    let expectations = Error::gather((0..lines.len()).filter_map(|index| read(&lines, index)))?;
    let mut unmet = Vec::new();
    for expectation in expectations {
        match produced.iter().position(|diagnostic| expectation.is_met_by(diagnostic)) {
            Some(index) => drop(produced.remove(index)),
            None => {
                let reason = format!("expected error {:?} was not produced", expectation.message);
                unmet.push(Diagnostic { location: expectation.location, reason, remedy: None });
            }
        }
    }
    for diagnostic in &mut produced {
        diagnostic.reason.insert_str(0, "unexpected error: ");
    }
    produced.extend(unmet);
    if produced.is_empty() { Ok(()) } else { Err(Error(produced)) }
}

/// The offset of the keyword, if the line has it in a comment.
fn find_keyword(line: &str) -> Option<usize> {
    let comment = line.find("//")?;
    Some(comment + line[comment..].find(KEYWORD)?)
}

fn read<'a>(lines: &[&'a str], index: usize) -> Option<Result<Expectation<'a>>> {
    let (before, comment) = lines[index].split_at(find_keyword(lines[index])?);
    let pos = SourcePosition { line: index as i32 + 1, column: before.chars().count() as i32 + 1 };
    let location = Location::SrcPos { src: Source::InMemory, pos };
    let parse = || {
        let (designator, rest) = comment[KEYWORD.len()..].split_once("{{")?;
        let line = match designator.trim() {
            "@unknown" => None,
            designator => Some(designated(lines, index, designator)? + 1),
        };
        Some(Expectation { location: location.clone(), line, message: rest.rsplit_once("}}")?.0 })
    };
    Some(parse().ok_or_else(|| {
        Error::new("this expectation is malformed").at(&location).remedy(
            "write 'expected-error @+1 {{text}}', or with @-1, @below, @above, @unknown or no line",
        )
    }))
}

/// The index of the line that a designator on line `index` points to.
fn designated(lines: &[&str], index: usize, designator: &str) -> Option<usize> {
    let is_plain = |&other: &usize| find_keyword(lines[other]).is_none();
    match designator {
        "" => Some(index),
        "@below" => (index..lines.len()).find(is_plain),
        "@above" => (0..index).rfind(is_plain),
        _ => index.checked_add_signed(designator.strip_prefix('@')?.parse().ok()?),
    }
}
