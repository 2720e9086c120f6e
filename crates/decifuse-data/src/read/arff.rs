//! Weka's ARFF, dense and sparse, and KEEL's dialect of it.

use std::borrow::Cow;

use decifuse_core::{Note, NoteKind};

use super::blocks::{self, Block, Blocks};
use super::cells::{Cells, Chunk};
use super::format::{Declared, Field, Mode, Opened, Schema};
use super::text::{self, HEAD, Syntax};
use crate::error::{Place, Result};
use crate::spelling::names::{self, Finder};
use crate::spelling::{self, excerpt, is_one_of, number};
use crate::{DateOrder, Decimal, ErrorKind, limits};

/// Whether `head` is the start of such a file.
pub(super) fn begins(head: &[u8]) -> bool {
    let mut lines = blocks::lines(head).map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
    match lines.find(|line| !line.starts_with(b"%")) {
        Some(line) => {
            is_one_of(&spelling::composed(Tokens(line).until(b" \t")), &["@relation", "@attribute"])
        }
        None => head.len() > HEAD / 2 && head.contains(&b'%'),
    }
}

pub(super) fn open(mut blocks: Blocks) -> Result<Opened> {
    let mut header = Header::default();
    let mut length = 0;
    while !header.is_complete {
        let first = blocks.line();
        let (head, _) = blocks.peek(HEAD)?;
        if head.is_empty() {
            return Err(malformed("there is no @data line").into());
        }
        let mut used = 0;
        for (line, number) in blocks::lines(head).zip(first..) {
            used += line.len();
            header.read(line.trim_ascii()).map_err(|kind| kind.at(Place::Line(number)))?;
            if header.is_complete {
                break;
            }
        }
        blocks.skip(used);
        length += used;
        limits::HEADER.check(length)?;
    }
    let (schema, arff) = header.finish()?;
    Ok((schema, text::body(blocks, arff)))
}

fn malformed(reason: impl ToString) -> ErrorKind {
    ErrorKind::malformed("ARFF or KEEL", reason)
}

#[derive(Default)]
struct Header {
    fields: Vec<Field>,
    /// What a sparse row means by leaving each column out: its first category, if it has any.
    defaults: Vec<Option<String>>,
    inputs: Vec<String>,
    outputs: Vec<String>,
    is_complete: bool,
}

impl Header {
    fn read(&mut self, line: &[u8]) -> Result<(), ErrorKind> {
        let mut tokens = Tokens(line);
        if tokens.is_done() {
            return Ok(());
        }
        match &tokens.until(b" \t%").to_ascii_lowercase()[..] {
            b"@relation" => {}
            b"@attribute" => self.attribute(tokens)?,
            b"@input" | b"@inputs" => self.inputs.extend(tokens.list()?),
            b"@output" | b"@outputs" => self.outputs.extend(tokens.list()?),
            b"@data" => self.is_complete = true,
            _ => {
                return Err(malformed(format!(
                    "{:?} is not a declaration",
                    excerpt(&spelling::composed(line))
                )));
            }
        }
        Ok(())
    }

    fn attribute(&mut self, mut tokens: Tokens) -> Result<(), ErrorKind> {
        limits::COLUMNS.check(self.fields.len() + 1)?;
        let name = tokens.value(b" \t{")?.text();
        let mut default = None;
        let declared = if tokens.eat(b'{') {
            default = tokens.list()?.into_iter().next();
            Declared::Nominal
        } else {
            match &tokens.until(b" \t[%").to_ascii_lowercase()[..] {
                b"numeric" | b"real" | b"integer" => Declared::Number,
                b"string" => Declared::Nothing,
                b"date" => {
                    let find = |letter| tokens.0.iter().position(|&byte| byte == letter);
                    let order = |(day, month)| {
                        if day < month { DateOrder::DayFirst } else { DateOrder::MonthFirst }
                    };
                    Declared::Date(find(b'd').zip(find(b'M')).map(order))
                }
                b"relational" => {
                    let what = format!("the relational attribute {name:?}");
                    return Err(ErrorKind::Unsupported { what, remedy: "flatten it into columns" });
                }
                other => {
                    let other = excerpt(&spelling::composed(other));
                    return Err(malformed(format!("{name:?} has the unknown type {other:?}")));
                }
            }
        };
        self.fields.push(Field { name, declared, ..Field::default() });
        self.defaults.push(default);
        Ok(())
    }

    fn finish(mut self) -> Result<(Schema, Arff), ErrorKind> {
        if self.fields.is_empty() {
            return Err(malformed("there is no @attribute line"));
        }
        let names = names::distinct(self.fields.iter().map(|field| &field.name));
        let finder = Finder::new(&names);
        let find = |name: &String| {
            finder.find(name).ok_or_else(|| malformed(format!("{name:?} is not an attribute")))
        };
        if !self.inputs.is_empty() {
            self.fields.iter_mut().for_each(|field| field.is_input = Some(false));
        }
        for name in &self.inputs {
            self.fields[find(name)?].is_input = Some(true);
        }
        let mut notes = Vec::new();
        for name in &self.outputs {
            self.fields[find(name)?].is_input = Some(false);
        }
        if let [first, _, ..] = &self.outputs[..] {
            let note = Note::new(
                NoteKind::Layout,
                format!("of several outputs, {first:?} is the default"),
            );
            notes.push(note.advise("target", "{} names another"));
        }
        let unlisted: Vec<usize> =
            (0..names.len()).filter(|&at| self.fields[at].is_input == Some(false)).collect();
        let target = self.outputs.first().map(find).transpose()?.or(unlisted.last().copied());
        let is_keel = !(self.inputs.is_empty() && self.outputs.is_empty());
        let format = if is_keel { "KEEL" } else { "ARFF" }.into();
        let schema = Schema {
            format,
            fields: self.fields,
            named: true,
            target,
            decimal: Some(Decimal::Point),
            notes,
        };
        Ok((schema, Arff { defaults: self.defaults }))
    }
}

struct Arff {
    defaults: Vec<Option<String>>,
}

impl Syntax for Arff {
    fn last_end(&self, text: &[u8]) -> Option<usize> {
        // A few bytes of sparse text can stand for a great many cells.
        let rows = ((1 << 20) / self.defaults.len()).max(1);
        let length = blocks::lines(text).take(rows).map(<[u8]>::len).sum();
        blocks::last_line_end(&text[..length])
    }

    fn parse(&self, block: &Block, modes: &[Mode]) -> Result<(Chunk, Option<u64>)> {
        let mut chunk = Chunk::new(modes.len());
        for (line, number) in blocks::lines(&block.text).zip(block.line..) {
            let mut tokens = Tokens(line.trim_ascii());
            if tokens.is_done() {
                continue;
            }
            let read = if tokens.eat(b'{') { Self::sparse } else { Self::dense };
            read(self, tokens, modes, &mut chunk.columns)
                .map_err(|kind| kind.at(Place::Line(number)))?;
            chunk.rows.push(number, 1);
        }
        Ok((chunk, None))
    }
}

impl Arff {
    fn dense(
        &self,
        mut tokens: Tokens,
        modes: &[Mode],
        columns: &mut [Cells],
    ) -> Result<(), ErrorKind> {
        let ends: &[u8] = if modes.len() == 1 || tokens.0.contains(&b',') { b"," } else { b" \t" };
        let mut found = 0;
        while !tokens.is_done() {
            if found == modes.len() && tokens.eat(b'{') {
                return Err(weights());
            }
            let value = tokens.value(ends)?;
            if let Some(cells) = columns.get_mut(found) {
                value.push(cells, modes[found]);
            }
            found += 1;
            tokens.eat(b',');
        }
        if found == modes.len() {
            return Ok(());
        }
        let length = if found < modes.len() { "short" } else { "long" };
        Err(malformed(format!(
            "the row is too {length}: {found} values for {} attributes",
            modes.len()
        )))
    }

    fn sparse(
        &self,
        mut tokens: Tokens,
        modes: &[Mode],
        columns: &mut [Cells],
    ) -> Result<(), ErrorKind> {
        let mut next = 0;
        loop {
            let is_last = tokens.eat(b'}');
            let index = if is_last {
                modes.len()
            } else {
                let index = spelling::composed(tokens.until(b" \t,}")).parse().ok();
                let index = index.filter(|index| (next..modes.len()).contains(index));
                index.ok_or_else(|| {
                    malformed(
                        "a sparse row needs rising attribute numbers, from 0, and a closing }",
                    )
                })?
            };
            for column in (next..index).filter(|&column| modes[column] != Mode::Skip) {
                match &self.defaults[column] {
                    Some(category) => columns[column].push_word(category),
                    None => columns[column].push_number(0.0),
                }
            }
            if is_last {
                return if tokens.is_done() { Ok(()) } else { Err(weights()) };
            }
            tokens.value(b",}")?.push(&mut columns[index], modes[index]);
            tokens.eat(b',');
            next = index + 1;
        }
    }
}

fn weights() -> ErrorKind {
    ErrorKind::Unsupported {
        what: "a row's weight".into(),
        remedy: "remove what follows its values",
    }
}

struct Value<'a> {
    bytes: Cow<'a, [u8]>,
    is_quoted: bool,
}

impl Value<'_> {
    fn text(&self) -> String {
        spelling::composed(&self.bytes).into_owned()
    }

    fn push(&self, cells: &mut Cells, mode: Mode) {
        if mode == Mode::Values
            && let Some(value) = number::plain(&self.bytes)
        {
            cells.push_number(value);
        } else if mode != Mode::Skip {
            let is_missing = !self.is_quoted && matches!(&*self.bytes, b"?" | b"<null>");
            cells.push_word(&spelling::composed(if is_missing { b"" } else { &self.bytes }));
        }
    }
}

/// The rest of a line.
struct Tokens<'a>(&'a [u8]);

impl<'a> Tokens<'a> {
    fn is_done(&mut self) -> bool {
        self.0 = self.0.trim_ascii_start();
        self.0.first().is_none_or(|&byte| byte == b'%')
    }

    fn eat(&mut self, byte: u8) -> bool {
        self.0.trim_ascii_start().strip_prefix(&[byte]).inspect(|rest| self.0 = rest).is_some()
    }

    #[inline]
    fn until(&mut self, ends: &[u8]) -> &'a [u8] {
        let text = self.0.trim_ascii_start();
        let length = text.iter().position(|byte| ends.iter().any(|end| end == byte));
        let token;
        (token, self.0) = text.split_at(length.unwrap_or(text.len()));
        token.trim_ascii_end()
    }

    fn value(&mut self, ends: &[u8]) -> Result<Value<'a>, ErrorKind> {
        let &[quote @ (b'\'' | b'"'), ref rest @ ..] = self.0.trim_ascii_start() else {
            let mut token = self.until(ends);
            if let Some(comment) = token.windows(2).position(|pair| matches!(pair, b" %" | b"\t%"))
            {
                (token, self.0) = (token[..comment].trim_ascii_end(), b"");
            }
            return Ok(Value { bytes: token.into(), is_quoted: false });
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

    /// Values with commas between them, up to a closing brace or the end.
    fn list(&mut self) -> Result<Vec<String>, ErrorKind> {
        let mut values = Vec::new();
        while !self.is_done() && !self.eat(b'}') {
            limits::CATEGORIES.check(values.len() + 1)?;
            values.push(self.value(b",}")?.text());
            self.eat(b',');
        }
        Ok(values)
    }
}
