//! Errors that a user can act on: the place, the reason and the remedy.

use std::fmt;

use itertools::Itertools;
use pliron::location::Location;

/// A result whose error is one or more [`Diagnostic`]s.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// One problem with the input.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    /// The source position, the model's node, or both.
    pub location: Location,
    /// What is wrong.
    pub reason: String,
    /// What the user can do about it.
    pub remedy: Option<String>,
}

/// Every problem that a step found.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", .0.iter().format("\n"))]
pub struct Error(pub Vec<Diagnostic>);

impl Error {
    /// A problem whose place is not known yet; see [`Self::at`].
    pub fn new(reason: impl Into<String>) -> Self {
        Self(vec![Diagnostic { location: Location::Unknown, reason: reason.into(), remedy: None }])
    }

    /// Places the problems that have no place yet.
    pub fn at(mut self, location: &Location) -> Self {
        for diagnostic in self.0.iter_mut().filter(|diagnostic| diagnostic.location.is_unknown()) {
            diagnostic.location = location.clone();
        }
        self
    }

    /// Gives a remedy to the problems that have none yet.
    pub fn remedy(mut self, remedy: impl Into<String>) -> Self {
        let remedy = remedy.into();
        for diagnostic in &mut self.0 {
            diagnostic.remedy.get_or_insert_with(|| remedy.clone());
        }
        self
    }

    /// All the successes, or else all the problems.
    pub fn gather<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
        let (values, errors): (Vec<T>, Vec<Self>) = results.into_iter().partition_result();
        if errors.is_empty() {
            return Ok(values);
        }
        Err(Self(errors.into_iter().flat_map(|error| error.0).collect()))
    }
}

impl From<String> for Error {
    fn from(reason: String) -> Self {
        Self::new(reason)
    }
}

impl From<&str> for Error {
    fn from(reason: &str) -> Self {
        Self::new(reason)
    }
}

impl From<pliron::result::Error> for Error {
    fn from(error: pliron::result::Error) -> Self {
        match error.err.downcast::<Self>() {
            Ok(ours) => *ours,
            Err(other) => Self::new(other.to_string()).at(&error.loc),
        }
    }
}

impl From<Error> for pliron::result::Error {
    fn from(error: Error) -> Self {
        pliron::input_error!(Location::Unknown, error)
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(node) = node_name(&self.location) {
            write!(f, "node {node:?}: ")?;
        }
        f.write_str(&self.reason)?;
        self.remedy.iter().try_for_each(|remedy| write!(f, "; {remedy}"))
    }
}

/// The location of the model's node called `name`, read from `source`.
pub fn named_location(name: impl Into<String>, source: Location) -> Location {
    Location::Named { name: name.into(), child_loc: Box::new(source) }
}

/// The name of the model's node that a location leads back to.
pub fn node_name(location: &Location) -> Option<&str> {
    match location {
        Location::Named { name, .. } => Some(name),
        _ => None,
    }
}

/// Returns the formatted message as an error unless the condition holds.
#[macro_export]
macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)+).into());
        }
    };
}
