//! Weka's ARFF, dense and sparse, and KEEL's dialect of it.

mod dates;
mod tokens;

use decifuse_core::{Note, NoteKind};

use self::dates::Pattern;
use self::tokens::{Tokens, Value, malformed};
use super::blocks::{self, Block, Blocks};
use super::cells::{Cells, Chunk, Words};
use super::format::{Declared, Expect, Field, Mode, Opened, Schema};
use super::text::{self, BlockRows, HEAD, Syntax};
use crate::error::{Place, Result};
use crate::spelling::names::{self, Finder};
use crate::spelling::{self, excerpt, is_one_of, listed, number};
use crate::{Decimal, ErrorKind, limits};

/// KEEL's class for a row of semi-supervised data that has none.
const UNLABELLED: &str = "unlabeled";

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

pub(super) fn open(mut blocks: Blocks, expect: Expect) -> Result<Opened> {
    let mut header = Header { is_untyped: expect.is_untyped(), ..Header::default() };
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

#[derive(Default)]
struct Header {
    fields: Vec<Field>,
    attributes: Vec<Attribute>,
    inputs: Vec<String>,
    outputs: Vec<String>,
    is_complete: bool,
    is_untyped: bool,
}

impl Header {
    fn read(&mut self, line: &[u8]) -> Result<(), ErrorKind> {
        let mut tokens = Tokens(line);
        if tokens.is_done() {
            return Ok(());
        }
        match &tokens.until(b" \t").to_ascii_lowercase()[..] {
            b"@relation" => {}
            b"@attribute" => self.attribute(tokens)?,
            b"@input" | b"@inputs" => self.inputs.extend(tokens.list(false)?),
            b"@output" | b"@outputs" => self.outputs.extend(tokens.list(false)?),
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
        let (declared, domain) = if tokens.eat(b'{') {
            (Declared::Nominal, Domain::Categories(tokens.list(true)?.into_iter().collect()))
        } else {
            match &tokens.until(b" \t[").to_ascii_lowercase()[..] {
                b"numeric" | b"real" | b"integer" => (Declared::Number, Domain::Numbers),
                b"string" => (Declared::Text, Domain::Text),
                b"date" if self.is_untyped => (Declared::Nothing, Domain::Numbers),
                b"date" => {
                    (Declared::Days, Domain::Dates(Pattern::new(&tokens.value(b"")?.text())?))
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
        self.fields.push(Field { name: name.clone(), declared, ..Field::default() });
        self.attributes.push(Attribute { name, domain });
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
            ..Schema::default()
        };
        if let Some(Domain::Categories(classes)) =
            target.filter(|_| is_keel).map(|at| &mut self.attributes[at].domain)
        {
            classes.shift_remove(UNLABELLED);
        }
        Ok((schema, Arff { attributes: self.attributes }))
    }
}

struct Attribute {
    name: String,
    domain: Domain,
}

enum Domain {
    Numbers,
    Text,
    Categories(Words),
    Dates(Pattern),
}

impl Attribute {
    fn push(&self, value: &Value, cells: &mut Cells, mode: Mode) -> Result<(), ErrorKind> {
        let wrong = |expected: String| {
            let (value, name) = (excerpt(&value.text()), &self.name);
            malformed(format!("{name:?} is declared to be {expected}, but is {value:?} here"))
        };
        match (&self.domain, mode) {
            (_, Mode::Skip) => {}
            _ if value.is_missing() => cells.push_number(f64::NAN),
            (Domain::Categories(declared), _) => {
                let word = spelling::composed(&value.bytes);
                // A category declared as 1 may be written 1.0.
                let alike = || {
                    let number = number::exact(&word)?;
                    declared.iter().find(|other| number::exact(other) == Some(number))
                };
                match declared.get(&*word).or_else(alike) {
                    Some(category) => cells.push_word(category),
                    None if word == UNLABELLED => cells.push_word(""),
                    None => {
                        return Err(wrong(format!("one of {}", listed(&Vec::from_iter(declared)))));
                    }
                }
            }
            (Domain::Dates(pattern), _) => {
                let days = pattern.days(&spelling::composed(&value.bytes));
                cells.push_number(days.ok_or_else(|| wrong("a date in its pattern".into()))?);
            }
            (Domain::Numbers, Mode::Values(_)) => match number::plain(&value.bytes) {
                Some(number) => cells.push_number(number),
                None => cells.push_word(&value.text()),
            },
            _ => _ = cells.push_text(&value.bytes),
        }
        Ok(())
    }
}

struct Arff {
    attributes: Vec<Attribute>,
}

impl Syntax for Arff {
    fn last_end(&self, text: &[u8]) -> Option<usize> {
        // A few bytes of sparse text can stand for a great many cells.
        let rows = ((1 << 20) / self.attributes.len()).max(1);
        let length = blocks::lines(text).take(rows).map(<[u8]>::len).sum();
        blocks::last_line_end(&text[..length])
    }

    fn parse(&self, block: &Block, modes: &[Mode]) -> Result<BlockRows> {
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
        Ok(chunk.into())
    }
}

impl Arff {
    fn dense(
        &self,
        mut tokens: Tokens,
        modes: &[Mode],
        columns: &mut [Cells],
    ) -> Result<(), ErrorKind> {
        let ends: &[u8] = if modes.len() == 1 || tokens.has_commas() { b"," } else { b" \t" };
        let mut found = 0;
        while !tokens.is_done() {
            if found == modes.len() && tokens.eat(b'{') {
                return Err(weights());
            }
            let value = tokens.value(ends)?;
            if let Some(cells) = columns.get_mut(found) {
                self.attributes[found].push(&value, cells, modes[found])?;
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
                match &self.attributes[column].domain {
                    Domain::Categories(declared) => {
                        columns[column].push_word(declared.first().map_or("", String::as_str))
                    }
                    _ => columns[column].push_number(0.0),
                }
            }
            if is_last {
                return if tokens.is_done() { Ok(()) } else { Err(weights()) };
            }
            self.attributes[index].push(
                &tokens.value(b",}")?,
                &mut columns[index],
                modes[index],
            )?;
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
