//! Symbols made from the names of a model's nodes.

use rustc_hash::{FxHashMap, FxHashSet};

/// Longer names are cut, keeping their ends, where exporters put what tells layers apart.
const LONGEST: usize = 48;

/// Hands out names that differ and are valid in C, whatever text they come from.
#[derive(Default)]
pub struct Names {
    taken: FxHashSet<String>,
    next_suffix: FxHashMap<String, usize>,
}

impl Names {
    /// A new name that is close to `wanted`.
    pub fn fresh(&mut self, wanted: &str) -> String {
        let words: Vec<_> = wanted
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect();
        let joined = words.join("_");
        let stem = if joined.is_empty() {
            "unnamed"
        } else {
            &joined[joined.len().saturating_sub(LONGEST)..]
        };
        let (mut name, suffix) =
            (stem.to_string(), self.next_suffix.entry(stem.into()).or_default());
        while !self.taken.insert(name.clone()) {
            *suffix += 1;
            name = format!("{stem}_{suffix}");
        }
        name
    }

    /// Keeps `name` from being handed out.
    pub fn reserve(&mut self, name: String) {
        self.taken.insert(name);
    }
}
