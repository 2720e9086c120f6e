//! A number for some classes, by name.

use std::collections::BTreeMap;

use decifuse_core::UnknownName;

use crate::{Classes, Error, Result};

/// Reads `CLASS=NUMBER,..`. A name may hold `=` or a comma, and none may come twice.
pub(super) fn parse(text: &str) -> Option<BTreeMap<String, f64>> {
    let (mut pairs, mut start, mut end) = (BTreeMap::new(), 0, 0);
    for piece in text.split(',') {
        end += piece.len() + 1;
        let pair = text[start..end - 1].rsplit_once('=');
        if let Some((class, Ok(number))) =
            pair.map(|(class, number)| (class, number.trim().parse()))
        {
            pairs.insert(class.trim().into(), number).is_none().then_some(())?;
            start = end;
        }
    }
    (start == end).then_some(pairs)
}

/// The value of each class that is named, in class order.
pub(super) fn in_order<'a, T>(
    named: &'a BTreeMap<String, T>,
    classes: &Classes,
) -> Result<Vec<Option<&'a T>>> {
    let mut values = vec![None; classes.count()];
    for (name, value) in named {
        let class =
            classes.index(name).ok_or_else(|| UnknownName::new("class", name, classes.names()))?;
        if values[class].replace(value).is_some() {
            return Err(Error::Settings(format!(
                "the class {:?} is named twice",
                classes.names()[class]
            )));
        }
    }
    Ok(values)
}
