use decifuse_data::{Description, Encoder, Predictions, Scores, Table};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::*;

const PIECES: [&str; 32] = [
    ",",
    ",",
    ";",
    "\t",
    " ",
    "\n",
    "\n",
    "\r",
    "\"",
    "'",
    "0",
    "1",
    "0.5",
    "1,5",
    "-",
    "1e999",
    "a",
    "b",
    "é",
    "NA",
    "?",
    "#",
    "%",
    "{",
    "}",
    "id",
    "dataset",
    "method",
    "01/02/2024",
    "@relation r\n",
    "@attribute a real\n",
    "@data\n",
];

/// Whatever is accepted is sound.
fn read_every_way(content: &[u8]) {
    let (file, options) = (input(content), options(""));
    if let Ok(data) = Dataset::read(file.clone(), &options) {
        assert_eq!(
            Description::read(file.clone(), &options).unwrap().labelled_rows,
            data.labels.len()
        );
        let features =
            Encoder::fit(&data.features, &[0]).unwrap().encode_all(&data.features).unwrap();
        assert!(
            features.nrows() == data.labels.len() && features.iter().all(|value| value.is_finite())
        );
    }
    if let Ok(profiles) = Predictions::open(std::slice::from_ref(&file), None, &options)
        .and_then(|mut all| all.read_all())
    {
        assert!(profiles.rows().into_iter().all(|row| (row.sum() - 1.0).abs() < 1e-5));
    }
    if let Ok(scores) = Scores::read(file, &options) {
        assert!(scores.values.iter().all(|value| value.is_finite()));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_is_read_or_refused(pieces in vec(select(&PIECES[..]), 0..40)) {
        read_every_way(pieces.concat().as_bytes());
    }

    #[test]
    fn a_damaged_file_is_read_or_refused(
        name in select(&["members.npz", "members-compressed.npz", "toys-snappy.parquet", "toys-zstd.parquet", "toys.xlsx"][..]),
        damage in vec(any::<(Index, u8)>(), 1..4),
    ) {
        let mut content = std::fs::read(fixture(name).name()).unwrap();
        damage.iter().for_each(|(at, byte)| *at.get_mut(&mut content) = *byte);
        read_every_way(&content);
    }

    #[test]
    fn what_the_csv_crate_writes_is_read_back(
        records in vec((any::<f64>(), "k[a-c,;\t\n\"é ]{0,6}z"), 2..30),
        delimiter in select(&b",;\t"[..]),
        style in select(vec![csv::QuoteStyle::Always, csv::QuoteStyle::Necessary]),
    ) {
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).quote_style(style).from_writer(Vec::new());
        writer.write_record(["x", "word", "y"]).unwrap();
        let mut expected = Vec::new();
        for (row, (number, word)) in records.iter().enumerate() {
            writer.write_record([&format!("{number:?}"), word, &(row % 2).to_string()]).unwrap();
            expected.push(format!("{number} {word} {}", row % 2));
        }
        let data = try_read(writer.into_inner().unwrap(), "keep = ['word']").unwrap();
        prop_assert_eq!(rows(&data), expected);
    }

    #[test]
    fn features_are_finite_for_any_numbers(values in vec(proptest::num::f64::ANY, 2..20)) {
        let table = Table::new(vec![Column::numeric("x", values)]).unwrap();
        let encoder = Encoder::fit(&table, &Vec::from_iter(0..table.rows() / 2)).unwrap();
        prop_assert!(encoder.encode_all(&table).unwrap().iter().all(|value| value.is_finite()));
    }
}
