//! One file of predictions, or one array of an archive.

use std::collections::HashMap;
use std::path::Path;

use decifuse_core::{Note, NoteKind};
use decifuse_numeric::probability;

use super::form::{Form, class_count};
use super::ids::Ids;
use super::tabular::Tabular;
use crate::error::{Place, Result};
use crate::input::Window;
use crate::read::npy::{self, Array};
use crate::read::zip::{self, Archive};
use crate::read::{Expect, Gaps, HeaderDoubt, Mode, Reader};
use crate::spelling::{counted, is_one_of, names};
use crate::{ErrorKind, Input, ReadOptions, limits};

pub(super) struct Source {
    pub file: String,
    name: String,
    pub form: Form,
    /// The class of each column, or of each distinct label.
    pub classes: Vec<usize>,
    /// Whether only their order says which class its columns are.
    pub is_by_position: bool,
    /// The rows of the last block that it skipped, each with its place in the file.
    pub skipped: Vec<(usize, Place)>,
    body: Body,
}

enum Body {
    Array { array: Array, next: usize, unsorted: Vec<f32> },
    Table(Box<Tabular>),
}

impl Source {
    pub fn open(input: &Input, options: &ReadOptions, notes: &mut Vec<Note>) -> Result<Vec<Self>> {
        let (file, name) = (input.name(), input.stem());
        if input.as_frame().is_some() || input.as_folder().is_some() {
            return Ok(vec![Self::of_table(input, name, options)?]);
        }
        let window = zip::unpacked(input.open()?)?.into_window()?;
        let archive = window
            .magic()?
            .starts_with(zip::MAGIC)
            .then(|| Archive::open(window.clone()))
            .transpose()?;
        let Some(mut archive) = archive.filter(|archive| !archive.is_workbook()) else {
            return Ok(vec![Self::new(file.into(), name, window, options, notes)?]);
        };

        let mut arrays = archive.arrays()?;
        limits::MEMBERS.check(arrays.len())?;
        let mut take = |is_other: &dyn Fn(&str) -> bool| {
            let found = arrays.iter().position(|(_, key)| arrays.len() > 1 && is_other(key));
            found.map(|at| arrays.remove(at))
        };
        let classes = take(&|key| is_one_of(key, &["classes", "classes_", "class_names"]));
        let classes = classes
            .map(|(index, _)| read_words(Input::window(file.into(), archive.entry(index)?)))
            .transpose()?;
        while let Some((_, key)) =
            take(&|key| names::is_truth(key) || names::is_identifier(key) || key == "ids")
        {
            let text = format!("the array {key:?} is not taken for a member");
            notes.push(Note::new(NoteKind::LeftOut, text).about(&key).within(file));
        }
        let is_alone = arrays.len() == 1;
        let open = |(index, key): (usize, String)| {
            let name = if is_alone { name.clone() } else { format!("{name}.{key}") };
            let file = format!("{file}[{key}]");
            let opened = archive
                .entry(index)
                .and_then(|window| Self::new(file.clone(), name, window, options, notes));
            let mut source = opened.map_err(|error| error.in_file(&file))?;
            if let (Form::Unnamed(count), Some(classes)) = (&source.form, &classes) {
                if *count != classes.len() {
                    return Err(class_count(*count, classes).in_file(&file));
                }
                source.form = Form::Named(classes.clone());
            }
            Ok(source)
        };
        arrays.into_iter().map(open).collect()
    }

    fn new(
        file: String,
        name: String,
        window: Window,
        options: &ReadOptions,
        notes: &mut Vec<Note>,
    ) -> Result<Self> {
        let array = window
            .magic()?
            .starts_with(npy::MAGIC)
            .then(|| Array::open(window.clone()))
            .transpose()?;
        let Some(array) = array.filter(|array| array.columns > 1 && !array.holds_text()) else {
            return Self::of_table(&Input::window(file, window), name, options);
        };
        limits::CLASSES.check(array.columns)?;
        if array.is_stacked {
            let (members, rows) = (counted(array.members, "member"), counted(array.rows, "row"));
            let text = format!("read as {members} × {rows} × {} classes", array.columns);
            notes.push(Note::new(NoteKind::Layout, text).within(&file));
        }
        let (form, body) =
            (Form::Unnamed(array.columns), Body::Array { array, next: 0, unsorted: Vec::new() });
        Ok(Self::of(file, name, form, body))
    }

    fn of_table(input: &Input, name: String, options: &ReadOptions) -> Result<Self> {
        let (form, table) = Tabular::open(input, options)?;
        let body = Body::Table(Box::new(table));
        Ok(Self::of(input.name().into(), name, form, body))
    }

    fn of(file: String, name: String, form: Form, body: Body) -> Self {
        Self {
            file,
            name,
            form,
            classes: Vec::new(),
            is_by_position: false,
            skipped: Vec::new(),
            body,
        }
    }

    /// Its input, if it is a table, and how far its first row looks like a header.
    pub fn table(&self) -> Option<(&Input, HeaderDoubt)> {
        let Body::Table(table) = &self.body else { return None };
        Some((&table.input, table.schema().header_doubt))
    }

    /// The same table, whose first row is a header after all.
    pub fn with_header(&self, input: &Input, options: &ReadOptions) -> Result<Self> {
        let options = ReadOptions { header: Some(true), ..options.clone() };
        Self::of_table(input, self.name.clone(), &options).map_err(|it| it.in_file(&self.file))
    }

    /// Whether it holds probabilities, or labels that are headed as predictions.
    pub fn is_plainly_member(&self) -> bool {
        match &self.body {
            Body::Table(table) => {
                table.is_plainly_member || matches!(self.form, Form::OneClass { .. })
            }
            Body::Array { .. } => true,
        }
    }

    pub fn gaps(&self) -> Gaps {
        match &self.body {
            Body::Array { .. } => Gaps::default(),
            Body::Table(table) => table.schema().gaps,
        }
    }

    pub fn members(&self) -> usize {
        match &self.body {
            Body::Array { array, .. } => array.members,
            Body::Table(_) => 1,
        }
    }

    /// The number of rows, if it is known before they are read.
    pub fn rows(&self) -> Option<u64> {
        match &self.body {
            Body::Array { array, .. } => Some(array.rows as u64),
            Body::Table(_) => None,
        }
    }

    pub fn count_rest(&mut self) -> Result<u64> {
        match &mut self.body {
            Body::Array { array, next, .. } => Ok((array.rows - *next) as u64),
            Body::Table(table) => table.count_rest(),
        }
    }

    /// The ids of the rows that were last filled in.
    pub fn ids(&self) -> Option<&Ids> {
        match &self.body {
            Body::Array { .. } => None,
            Body::Table(table) => table.ids(),
        }
    }

    pub fn notes(&self) -> Vec<Note> {
        match &self.body {
            Body::Array { .. } => Vec::new(),
            Body::Table(table) => table.notes(),
        }
    }

    /// Writes the next rows as `[members, rows, classes]` from the start of `out`, and says how
    /// many there were.
    pub fn fill(&mut self, out: &mut [f32], classes: usize) -> Result<usize> {
        self.skipped.clear();
        let (array, next, unsorted) = match &mut self.body {
            Body::Table(table) => {
                return table.fill(&self.form, &self.classes, out, classes, &mut self.skipped);
            }
            Body::Array { array, next, unsorted } => (array, next, unsorted),
        };
        let count = (out.len() / (array.members * classes)).min(array.rows - *next);
        let (rows, out) = (*next..*next + count, &mut out[..array.members * count * classes]);
        if count == 0 {
            return Ok(0);
        }
        if self.classes.iter().copied().eq(0..classes) {
            array.read(rows, out)?;
        } else {
            unsorted.resize(array.members * count * array.columns, 0.0);
            array.read(rows, unsorted)?;
            out.fill(0.0);
            for (out, row) in
                out.chunks_exact_mut(classes).zip(unsorted.chunks_exact(array.columns))
            {
                self.classes.iter().zip(row).for_each(|(&class, &value)| out[class] = value);
            }
        }
        probability::mend(out, classes).map_err(|(row, fault)| {
            let error =
                ErrorKind::NotProbabilities(fault).at(Place::Row((*next + row % count + 1) as u64));
            if array.is_stacked {
                error.in_file(&format!("{}, member {}", self.file, row / count + 1))
            } else {
                error
            }
        })?;
        *next += count;
        Ok(count)
    }
}

/// A name for each member. Files of one name, such as `forest/test.npy` and `network/test.npy`, are
/// named after their folders, which still match when the files are others.
pub(super) fn distinct_names(sources: &[Source]) -> Vec<String> {
    let mut uses = HashMap::<&str, usize>::new();
    sources.iter().for_each(|source| *uses.entry(&source.name).or_default() += 1);
    let member_names = |source: &Source| {
        let folder = Path::new(&source.file).parent().and_then(Path::file_name);
        let folder = folder.filter(|_| uses[&*source.name] > 1);
        let name =
            folder.map_or_else(|| source.name.clone(), |folder| folder.display().to_string());
        match source.members() {
            1 => vec![name],
            members => (1..=members).map(|member| format!("{name}.{member}")).collect(),
        }
    };
    crate::spelling::names::distinct(sources.iter().flat_map(member_names))
}

fn read_words(input: Input) -> Result<Vec<String>> {
    let mut reader = Reader::open(&input, &ReadOptions::default(), Expect::Predictions)?;
    reader.modes.fill(Mode::Words);
    Ok(reader.read_all()?.columns[0].texts().collect())
}
