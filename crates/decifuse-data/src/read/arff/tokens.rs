//! The words and values on one line.

use std::borrow::Cow;

use crate::{ErrorKind, limits, spelling};

pub(super) fn malformed(reason: impl ToString) -> ErrorKind {
    ErrorKind::malformed("ARFF or KEEL", reason)
}

pub(super) struct Value<'a> {
    pub bytes: Cow<'a, [u8]>,
    is_quoted: bool,
}

impl Value<'_> {
    pub fn text(&self) -> String {
        spelling::composed(&self.bytes).into_owned()
    }

    pub fn is_missing(&self) -> bool {
        !self.is_quoted && matches!(&*self.bytes, b"" | b"?" | b"<null>")
    }
}

/// The rest of a line.
pub(super) struct Tokens<'a>(pub &'a [u8]);

impl<'a> Tokens<'a> {
    pub fn is_done(&mut self) -> bool {
        self.0 = self.0.trim_ascii_start();
        self.0.first().is_none_or(|&byte| byte == b'%')
    }

    pub fn eat(&mut self, byte: u8) -> bool {
        self.0.trim_ascii_start().strip_prefix(&[byte]).inspect(|rest| self.0 = rest).is_some()
    }

    /// The text up to one of `ends` or a comment.
    #[inline]
    pub fn until(&mut self, ends: &[u8]) -> &'a [u8] {
        let text = self.0.trim_ascii_start();
        let length =
            text.iter().position(|byte| *byte == b'%' || ends.iter().any(|end| end == byte));
        let token;
        (token, self.0) = text.split_at(length.unwrap_or(text.len()));
        token.trim_ascii_end()
    }

    pub fn value(&mut self, ends: &[u8]) -> Result<Value<'a>, ErrorKind> {
        let &[quote @ (b'\'' | b'"'), ref rest @ ..] = self.0.trim_ascii_start() else {
            return Ok(Value { bytes: self.until(ends).into(), is_quoted: false });
        };
        let (mut bytes, mut rest) = (Vec::new(), rest.iter());
        loop {
            bytes.push(match *rest.next().ok_or(ErrorKind::OpenQuote)? {
                byte if byte == quote => break,
                b'\\' => match *rest.next().ok_or(ErrorKind::OpenQuote)? {
                    b'n' => b'\n',
                    b'r' => b'\r',
                    b't' => b'\t',
                    other => other,
                },
                byte => byte,
            });
        }
        self.0 = rest.as_slice();
        Ok(Value { bytes: bytes.into(), is_quoted: true })
    }

    /// Whether the values here have commas between them. If not, spaces part them.
    pub fn has_commas(&self) -> bool {
        let mut ahead = Self(self.0);
        while !ahead.is_done() && !ahead.eat(b'}') && ahead.value(b" \t,}").is_ok() {
            if ahead.eat(b',') {
                return true;
            }
        }
        false
    }

    /// The values up to the end, or if they `are_braced`, up to the closing brace.
    pub fn list(&mut self, are_braced: bool) -> Result<Vec<String>, ErrorKind> {
        let ends: &[u8] = if self.has_commas() { b",}" } else { b" \t}" };
        let mut values = Vec::new();
        while !self.eat(b'}') {
            if self.is_done() && are_braced {
                return Err(malformed("the list has no closing }; quote a value that holds a %"));
            } else if self.is_done() {
                break;
            }
            limits::CATEGORIES.check(values.len() + 1)?;
            values.push(self.value(ends)?.text());
            self.eat(b',');
        }
        Ok(values)
    }
}
