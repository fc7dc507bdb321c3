//! Shows errors and notes to people.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use deeploy_dialects::ir::{Diagnostic, Error, node_name};
use itertools::Itertools;
use pliron::location::Location;

use super::input::Input;
use super::output;

/// The line and column of a location in text, both counted from 1.
pub fn position(location: &Location) -> Option<(usize, usize)> {
    match location {
        Location::SrcPos { pos, .. } => Some((pos.line as usize, pos.column as usize)),
        Location::Named { child_loc, .. } => position(child_loc),
        _ => None,
    }
}

/// Every problem, each with its place in `input` and its remedy.
pub fn render(error: &Error, input: Option<&Input>) -> String {
    error.0.iter().map(|diagnostic| render_one(diagnostic, input)).join("\n")
}

fn render_one(diagnostic: &Diagnostic, input: Option<&Input>) -> String {
    let Diagnostic { location, reason, remedy } = diagnostic;
    // What follows the first line is another program's output, and stays as that wrote it.
    let (headline, details) = reason.split_once('\n').unwrap_or((reason, ""));
    let title = match node_name(location) {
        Some(node) => format!("node {node:?}: {headline}"),
        None => headline.into(),
    };
    let mut group = Group::with_title(Level::ERROR.primary_title(title));
    if let Some(input) = input.filter(|_| !location.is_unknown()) {
        group = match input.text.as_deref().zip(position(location)) {
            Some((text, position)) => group.element(quote(text, position).path(&input.name)),
            None => group.element(Origin::path(&input.name)),
        };
    }
    let group = group.elements(remedy.iter().map(|remedy| Level::HELP.message(remedy)));
    let details: String = details.lines().flat_map(|line| [line, "\n"]).collect();
    format!("{}\n{details}", Renderer::styled().render(&[group]))
}

/// A line of `text`, with a caret under one character.
fn quote(
    text: &str,
    (line, column): (usize, usize),
) -> Snippet<'_, annotate_snippets::Annotation<'_>> {
    let source = text.lines().nth(line.saturating_sub(1)).unwrap_or_default();
    let character = source.char_indices().nth(column.saturating_sub(1));
    let span = character.map_or(source.len()..source.len(), |(at, c)| at..at + c.len_utf8());
    Snippet::source(source).line_start(line).annotation(AnnotationKind::Primary.span(span))
}

/// Tells the user of a choice that was made for them.
pub fn note(message: &str) {
    let group = Group::with_title(Level::NOTE.primary_title(message));
    output::log(&format!("{}\n", Renderer::styled().render(&[group])));
}
