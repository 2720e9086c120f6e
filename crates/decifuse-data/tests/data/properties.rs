use decifuse_data::{Description, Encoder, PredictionReader, SavedScores, Table};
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
    if let Ok(profiles) = PredictionReader::open(std::slice::from_ref(&file), None, &options)
        .and_then(|mut all| all.read_all())
    {
        assert!(profiles.rows().into_iter().all(|row| (row.sum() - 1.0).abs() < 1e-5));
    }
    if let Ok(scores) = SavedScores::read(file, &options) {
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
    fn decimals_are_rounded_as_the_standard_library_rounds_them(
        texts in vec("-?[0-9]{1,8}(\\.[0-9]{0,21})?|-?[0-9]\\.[0-9]{14,19}|[0-9]\\.[09]{12,17}[0-9]{2}", 200),
        delimiter in select(&[",", ";", "  "][..]),
    ) {
        let text = table(&format!("x{delimiter}y"), texts.len(), |row| format!("{}{delimiter}{}", texts[row], row % 2));
        let data = if delimiter == ";" { try_read(text.replace('.', ","), "decimal = 'comma'").unwrap() } else { read(text) };
        for (text, number) in texts.iter().zip(data.features.columns()[0].numbers().unwrap()) {
            prop_assert_eq!(number.to_bits(), text.parse::<f64>().unwrap().to_bits(), "{}", text);
        }
    }

    #[test]
    fn a_blank_line_changes_the_path_and_not_the_result(
        cells in vec(select(&["1", "-2.5", " 3 ", "1e3", "", "NA", "a", "\"a\"", "\"4\"", "\"a\"\"\"", "é", "b\"", "a long category name"][..]), 90),
        delimiter in select(&[",", "\t", " "][..]),
        end in select(&["\n", "\r\n"][..]),
    ) {
        let cells: Vec<&str> = cells.into_iter().map(|cell| if delimiter == " " && (cell.is_empty() || cell.len() > 9) { "?" } else { cell }).collect();
        let text = table("w,x,z,y", 30, |row| format!("{},{}", cells[3 * row..][..3].join(","), row % 2));
        let text = text.replace(',', delimiter).replace('\n', end);
        let toml = format!("header = true\ndelimiter = '{delimiter}'");
        prop_assert_eq!(rows(&try_read(&text, &toml).unwrap()), rows(&try_read(text + end, &toml).unwrap()));
    }

    #[test]
    fn features_are_finite_for_any_numbers(values in vec(proptest::num::f64::ANY, 2..20)) {
        let table = Table::new(vec![Column::numeric("x", values)]).unwrap();
        let encoder = Encoder::fit(&table, &Vec::from_iter(0..table.rows() / 2)).unwrap();
        prop_assert!(encoder.encode_all(&table).unwrap().iter().all(|value| value.is_finite()));
    }
}
