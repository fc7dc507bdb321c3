//! The section at the end of a file that holds the bytes of each `dense_resource<name>`.

use rustc_hash::FxHashMap;

use super::Reader;
use crate::ir::prelude::*;

const OPEN: &str = "{-#";
const CLOSE: &str = "#-}";
/// A resource starts with its alignment.
const HEADER_BYTES: usize = 4;

/// The bytes of each resource, by name.
pub(super) type Resources = FxHashMap<String, Vec<u8>>;

/// The text before the section, and the section. No string or comment can start a line with it.
pub(super) fn split(text: &str) -> (&str, &str) {
    let starts_line =
        |&at: &usize| text[..at].rsplit('\n').next().is_some_and(|it| it.trim().is_empty());
    text.split_at(
        text.match_indices(OPEN).map(|(at, _)| at).find(starts_line).unwrap_or(text.len()),
    )
}

impl Reader<'_, '_> {
    /// `{-# dialect_resources: { builtin: { name: "0x..." } } #-}`, if there is any text.
    pub(super) fn resource_section(&mut self) -> Result<Resources> {
        let mut resources = Resources::default();
        while self.peek().is_some() {
            self.entries(OPEN, CLOSE, |reader, kind| {
                reader.entries("{", "}", |reader, owner| {
                    reader.entries("{", "}", |reader, name| {
                        if (&kind[..], &owner[..]) != ("dialect_resources", "builtin") {
                            return reader.word_or_string().map(drop);
                        }
                        let short = reader.error("a resource starts with four bytes of alignment");
                        let mut bytes = reader.blob()?;
                        if bytes.len() < HEADER_BYTES {
                            return Err(short);
                        }
                        resources.insert(name, bytes.split_off(HEADER_BYTES));
                        Ok(())
                    })
                })
            })?;
        }
        Ok(resources)
    }

    fn entries(
        &mut self,
        open: &str,
        close: &str,
        mut value: impl FnMut(&mut Self, String) -> Result<()>,
    ) -> Result<()> {
        let entry = |reader: &mut Self| {
            let key = reader.word_or_string()?;
            reader.expect(":")?;
            value(reader, key)
        };
        self.list(open, close, entry).map(drop)
    }
}
