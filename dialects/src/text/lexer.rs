//! Tokens: words, numbers, strings and punctuation.

use std::fmt::{self, Write};

use pliron::combine::StreamOnce;
use pliron::combine::stream::ResetStream;
use pliron::location::Location;
use pliron::parsable::StreamLocation;

use super::Reader;
use crate::ir::{DYNAMIC, Element, Error, Result, check_shape};

/// How far pliron's stream can back up, less a margin.
const LOOKAHEAD: usize = 90;

fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '$')
}

pub(super) fn is_word(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.chars().all(is_word_char)
}

impl Reader<'_, '_> {
    /// Runs `look`, and backs up unless it returns something. It may take [`LOOKAHEAD`] characters.
    fn attempt<T>(&mut self, look: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let start = self.stream.checkpoint();
        let found = look(self);
        if found.is_none() {
            self.stream.reset(start).expect("within the stream's buffer");
        }
        found
    }

    fn take(&mut self) -> Option<char> {
        self.stream.uncons().ok()
    }

    pub(super) fn take_if(&mut self, wanted: impl Fn(char) -> bool) -> Option<char> {
        self.attempt(|reader| reader.take().filter(|&c| wanted(c)))
    }

    pub(super) fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> String {
        std::iter::from_fn(|| self.take_if(&wanted)).collect()
    }

    /// The very next character, even if it is white space.
    pub(super) fn adjacent(&mut self) -> Option<char> {
        let mut next = None;
        self.attempt(|reader| -> Option<()> {
            next = reader.take();
            None
        });
        next
    }

    /// The first character of the next token.
    pub fn peek(&mut self) -> Option<char> {
        loop {
            match self.adjacent()? {
                c if c.is_whitespace() || c == '\u{feff}' => drop(self.take()),
                '/' if self.eat_adjacent("//") => while self.take().is_some_and(|c| c != '\n') {},
                c => return Some(c),
            }
        }
    }

    fn eat_adjacent(&mut self, token: &str) -> bool {
        self.attempt(|reader| {
            let matches = token.chars().all(|c| reader.take() == Some(c));
            let runs_on =
                token.ends_with(is_word_char) && reader.adjacent().is_some_and(is_word_char);
            (matches && !runs_on).then_some(())
        })
        .is_some()
    }

    /// Consumes a keyword or punctuation if it comes next.
    pub fn eat(&mut self, token: &str) -> bool {
        self.peek().is_some_and(|c| token.starts_with(c)) && self.eat_adjacent(token)
    }

    /// Consumes a keyword or punctuation.
    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.unexpected(&format!("'{token}'"))) }
    }

    /// The position of the next token.
    pub fn location(&mut self) -> Location {
        self.peek();
        self.stream.loc()
    }

    /// An error at the next token.
    pub fn error(&mut self, reason: impl Into<String>) -> Error {
        Error::new(reason).at(&self.location())
    }

    pub(super) fn unexpected(&mut self, expected: &str) -> Error {
        let found = self.peek().map_or("the end of the file".into(), |c| format!("{c:?}"));
        self.error(format!("expected {expected}, found {found}"))
    }

    /// An identifier, which may contain dots.
    pub fn word(&mut self) -> Result<String> {
        match self.peek() {
            Some(c) if c.is_ascii_alphabetic() || c == '_' => Ok(self.take_while(is_word_char)),
            _ => Err(self.unexpected("a word")),
        }
    }

    /// What follows `%`, `^`, `#` or `!`.
    pub(super) fn suffix(&mut self, sigil: &str) -> Result<String> {
        self.expect(sigil)?;
        let name = self.take_while(|c| is_word_char(c) || c == '-');
        if name.is_empty() { Err(self.unexpected("a name")) } else { Ok(name) }
    }

    /// Whether an operand comes next, rather than the results of the next op.
    pub(super) fn at_operand(&mut self) -> bool {
        self.peek() == Some('%') && !self.at_definition()
    }

    /// Whether `%name =` or `%name:2 =` comes next.
    fn at_definition(&mut self) -> bool {
        let mut found = false;
        self.attempt(|reader| -> Option<()> {
            let ahead = std::iter::from_fn(|| reader.take()).take(LOOKAHEAD);
            let mut after_name = ahead.skip(1).skip_while(|&c| is_word_char(c) || c == ':');
            found = after_name.find(|&c| c != ' ') == Some('=');
            None
        });
        found
    }

    /// A word, or any text in quotes.
    pub fn word_or_string(&mut self) -> Result<String> {
        if self.peek() == Some('"') { self.string() } else { self.word() }
    }

    /// `@name`
    pub fn symbol(&mut self) -> Result<String> {
        self.expect("@")?;
        self.word_or_string()
    }

    /// The text of a number, in any of MLIR's notations.
    pub(super) fn number(&mut self) -> Result<String> {
        let mut text = String::from(if self.eat("-") { "-" } else { "" });
        if !self.peek().is_some_and(|c| c.is_ascii_digit()) {
            return Err(self.unexpected("a number"));
        }
        text += &self.take_while(|c| c.is_ascii_hexdigit() || matches!(c, 'x' | '.'));
        if text.contains('.') && text.ends_with(['e', 'E']) {
            text.extend(self.take_if(|c| matches!(c, '+' | '-')));
            text += &self.take_while(|c| c.is_ascii_digit());
        }
        Ok(text)
    }

    /// A decimal integer.
    pub fn integer(&mut self) -> Result<i64> {
        let location = self.location();
        let text = self.number()?;
        text.parse()
            .map_err(|_| Error::new(format!("{text} is not a 64-bit integer")).at(&location))
    }

    /// `[1, 2, 3]`
    pub fn integers(&mut self) -> Result<Vec<i64>> {
        self.list("[", "]", Self::integer)
    }

    /// Items between `open` and `close`, separated by commas.
    pub fn list<T>(
        &mut self,
        open: &str,
        close: &str,
        item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.expect(open)?;
        if self.eat(close) {
            return Ok(Vec::new());
        }
        let items = self.nested(|reader| reader.separated(item))?;
        self.expect(close)?;
        Ok(items)
    }

    /// One or more items, separated by commas.
    pub fn separated<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// The text between quotes, with its escapes as they stand.
    pub(super) fn raw_string(&mut self) -> Result<String> {
        let location = self.location();
        self.expect("\"")?;
        let mut text = String::new();
        loop {
            match self.take() {
                Some('"') => return Ok(text),
                Some('\\') => text.extend(['\\', self.take().unwrap_or('\\')]),
                Some('\n') | None => return Err(Error::new("this string never ends").at(&location)),
                Some(c) => text.push(c),
            }
        }
    }

    /// A string literal.
    pub fn string(&mut self) -> Result<String> {
        let location = self.location();
        unescape(&self.raw_string()?)
            .ok_or_else(|| Error::new("this string has an unknown escape").at(&location))
    }

    /// The text between `<` and its `>`.
    pub(super) fn angled(&mut self) -> Result<String> {
        let location = self.location();
        self.expect("<")?;
        let (mut text, mut depth) = (String::new(), 1usize);
        loop {
            if self.adjacent() == Some('"') {
                text += &format!("\"{}\"", self.raw_string()?);
                continue;
            }
            let c =
                self.take().ok_or_else(|| Error::new("this '<' is never closed").at(&location))?;
            match c {
                '<' => depth += 1,
                '>' if !text.ends_with('-') => depth -= 1,
                _ => {}
            }
            if depth == 0 {
                return Ok(text);
            }
            text.push(c);
        }
    }

    /// The `1x?x8x` of a shaped type.
    pub fn shape_prefix(&mut self) -> Result<Vec<i64>> {
        let (location, mut shape) = (self.location(), Vec::new());
        loop {
            match self.peek() {
                Some('?') => shape.extend(self.take().map(|_| DYNAMIC)),
                Some('0'..='9') => {
                    shape.push(self.take_while(|c| c.is_ascii_digit()).parse().unwrap_or(i64::MAX));
                }
                Some('*') => return Err(self.error("tensors of unknown rank are not supported")),
                _ => break,
            }
            self.peek();
            self.take_if(|c| c == 'x').ok_or_else(|| self.unexpected("'x'"))?;
        }
        check_shape(&shape).map_err(|reason| Error::new(reason).at(&location))?;
        Ok(shape)
    }

    /// The name of an element type.
    pub fn element(&mut self) -> Result<Element> {
        let location = self.location();
        self.word()?.parse().map_err(|reason: String| Error::new(reason).at(&location))
    }
}

/// Bytes that are not UTF-8 become U+FFFD: only names and notes are strings.
fn unescape(raw: &str) -> Option<String> {
    let (mut bytes, mut rest) = (Vec::with_capacity(raw.len()), raw.bytes());
    while let Some(byte) = rest.next() {
        bytes.push(match byte {
            b'\\' => match rest.next()? {
                b'n' => b'\n',
                b't' => b'\t',
                same @ (b'\\' | b'"') => same,
                high => hex::decode([high, rest.next()?]).ok()?[0],
            },
            _ => byte,
        });
    }
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// The text of a string literal.
pub fn unquote(literal: &str) -> Option<String> {
    unescape(literal.trim().strip_prefix('"')?.strip_suffix('"')?)
}

/// Displays text as a string literal.
pub struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for byte in self.0.bytes() {
            match byte {
                b'\\' => f.write_str("\\\\")?,
                b' '..=b'~' if byte != b'"' => f.write_char(byte.into())?,
                _ => write!(f, "\\{byte:02X}")?,
            }
        }
        f.write_char('"')
    }
}

/// Displays `@name`, in quotes if need be.
pub struct SymbolName<'a>(pub &'a str);

impl fmt::Display for SymbolName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if is_word(self.0) { write!(f, "@{}", self.0) } else { write!(f, "@{}", Quoted(self.0)) }
    }
}

/// Displays the `1x?x8x` of a shaped type.
pub struct ShapePrefix<'a>(pub &'a [i64]);

impl fmt::Display for ShapePrefix<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|&size| match size {
            DYNAMIC => f.write_str("?x"),
            _ => write!(f, "{size}x"),
        })
    }
}
