use decifuse_data::ndarray::{Array2, Axis, array, concatenate, s};
use decifuse_data::{Batches, Encoder, Table};

use crate::*;

fn fit(table: &Table) -> Encoder {
    Encoder::fit(table, &Vec::from_iter(0..table.rows())).unwrap()
}

fn scores(values: &[f64]) -> Vec<f32> {
    let table = Table::new(vec![Column::numeric("x", values.to_vec())]).unwrap();
    fit(&table).encode_all(&table).unwrap().into_iter().collect()
}

fn predict(
    encoder: &Encoder,
    text: &str,
) -> Result<(Array2<f32>, Vec<decifuse_data::Note>), Error> {
    let mut batches = Batches::open(input(text), &options(""), encoder)?;
    let parts =
        batches.by_ref().map(|table| encoder.encode_all(&table?)).collect::<Result<Vec<_>, _>>()?;
    let parts: Vec<_> = parts.iter().map(Array2::view).collect();
    Ok((concatenate(Axis(0), &parts).unwrap(), batches.notes()))
}

#[test]
fn features_are_imputed_and_standardised_from_the_given_rows_only() {
    let data = read("x,c,y\n1,p,a\n,q,b\n4,,a\n7,p,b\n1000,r,a\n");
    let encoder = Encoder::fit(&data.features, &[0, 1, 2, 3]).unwrap();
    // x has mean 4 and variance 18/4 once imputed; p has mean 2/3 and variance 1/6.
    let (x, p) = (4.5_f32.sqrt(), 6_f32.sqrt() / 3.0);
    let expected = array![
        [-3.0 / x, p, -p],
        [0.0, -2.0 * p, 2.0 * p],
        [0.0, 0.0, 0.0],
        [996.0 / x, -2.0 * p, -p]
    ];
    let found = encoder.encode(&data.features, &[0, 1, 2, 4]).unwrap();
    assert!((&found - &expected).iter().all(|gap| gap.abs() < 1e-4), "{found}");
    assert_eq!(encoder.sources(), ["x", "c", "c"]);
    assert_noted(&predict(&encoder, "x,c\n1,p\n1000,r\n").unwrap().1, &["\"c\"", "\"r\"", "1 row"]);
}

#[test]
fn the_unit_and_the_origin_do_not_matter() {
    let plain = [0.0, 1.0, 8.0, 9.0];
    for (origin, unit) in [(1e9, 1.0), (0.0, 1e-7), (0.0, 1e-300), (-1.5e308, 1.5e307)] {
        let moved = scores(&plain.map(|x| origin + unit * x));
        assert!(moved.iter().zip(scores(&plain)).all(|(a, b)| (a - b).abs() < 1e-6), "{moved:?}");
    }
    assert_eq!(scores(&[0.1; 3]), [0.0; 3]);
    assert_eq!(scores(&[f64::NAN; 3]), [0.0; 3]);
}

#[test]
fn arrays_in_any_layout_and_single_rows_agree_with_tables() {
    let wide = Array2::from_shape_fn((6, 5000), |(column, row)| {
        if row % 11 == column { f64::NAN } else { (row * column % 97) as f64 }
    });
    let array = wide.slice(s![..;2, ..]).reversed_axes();
    let table = Table::from_array(array, None).unwrap();
    let encoder = fit(&table);
    let expected = encoder.encode_all(&table).unwrap();
    assert_eq!(encoder.encode_array(array).unwrap(), expected);
    assert_eq!(encoder.encode_array(array.as_standard_layout().view()).unwrap(), expected);
    let mut row = [0.0; 3];
    encoder.encode_row(&array.row(13).to_vec(), &mut row).unwrap();
    assert_eq!(row[..], expected.row(13).to_vec());
    assert_fails(encoder.encode_row(&[1.0], &mut row), &["needs 3, not 1"]);
    assert_fails(encoder.encode(&table, &[5000]), &["no row 5000"]);
}

#[test]
fn prediction_input_is_matched_by_name_or_else_by_position() {
    let data = try_read(
        "id,y,Top Speed,c\n1,a,1.5,7\n2,b,-999,p\n3,a,4,p\n",
        "target = 'y'\nmissing = ['-999']",
    )
    .unwrap();
    let encoder = fit(&data.features);
    let expected = encoder.encode_all(&data.features).unwrap();
    for text in [
        "id,y,Top Speed,c\n1,a,1.5,7\n2,,-999,p\n3,a,4,p\n",
        "C;extra;top_speed\n7.0;x;1,5\np;x;\np;x;4\n",
        "1,a,1.5,7\n2,b,?,p\n3,a,4,p\n",
        "1,1.5,7\n2,?,p\n3,4,p\n",
        "1.5,7\n?,p\n4,p\n",
    ] {
        assert_eq!(predict(&encoder, text).unwrap().0, expected, "in\n{text}");
    }
    let frame = vec![
        Column::categorical("c", [Some("7"), Some("p"), Some("p")]),
        Column::numeric("top speed", vec![1.5, f64::NAN, 4.0]),
    ];
    assert_eq!(encoder.encode_all(&Table::new(frame).unwrap()).unwrap(), expected);

    assert_noted(&predict(&encoder, "Top Speed,c\n1,new\n").unwrap().1, &["\"c\"", "\"new\""]);
    assert_fails(predict(&encoder, "Top Speed,y\n1,a\n"), &["file.csv", "\"c\"", "absent"]);
    assert_fails(
        predict(&encoder, "Top Speed,c\nfast,p\nslow,p\n"),
        &["\"Top Speed\"", "numbers", "\"fast\""],
    );
}

#[test]
fn batches_give_a_row_for_each_row_of_a_long_file() {
    let text = table("x,day,c,y", 90_000, |row| {
        format!("{row}.5,{}/01/2024,k{},{}", 1 + row / 3000, row % 5, row % 2)
    });
    let data = read(&text);
    let encoder = fit(&data.features);
    assert!(Batches::open(input(&text), &options(""), &encoder).unwrap().count() > 1);
    assert!(predict(&encoder, &text).unwrap().0 == encoder.encode_all(&data.features).unwrap());
}

#[test]
fn dates_and_truth_values_from_memory_match_those_in_a_file() {
    let columns =
        vec![Column::date("day", vec![1.0, 31.0]), Column::boolean("sold", vec![1.0, 0.0])];
    let table = Table::new(columns).unwrap();
    let encoder = fit(&table);
    let (features, _) = predict(&encoder, "day,sold\n1970-01-02,True\n1970-02-01,False\n").unwrap();
    assert_eq!(features, encoder.encode_all(&table).unwrap());
}

#[test]
fn only_the_commonest_categories_get_a_feature() {
    let table = Table::new(vec![Column::categorical(
        "c",
        (0..2000).map(|row| Some(format!("k{}", row % 1000))),
    )])
    .unwrap();
    let encoder = fit(&table);
    assert_eq!(encoder.width(), 256);
    assert_noted(&encoder.notes(), &["1000 categories"]);
}

#[test]
fn a_saved_encoder_is_the_same_and_a_damaged_one_is_harmless() {
    let data = read("x,c,y\n1,p,a\n2,q,b\n");
    let (encoder, config) = (fit(&data.features), bincode::config::standard().with_limit::<4096>());
    let saved = bincode::serde::encode_to_vec(&encoder, config).unwrap();
    let load = |bytes: &[u8]| {
        bincode::serde::decode_from_slice::<Encoder, _>(bytes, config).map(|(encoder, _)| encoder)
    };
    assert_eq!(load(&saved).unwrap(), encoder);
    for (at, byte) in (0..saved.len()).flat_map(|at| [0, 1, 2, 0x7f, 0xff].map(|byte| (at, byte))) {
        let mut damaged = saved.clone();
        damaged[at] = byte;
        if let Ok(Ok((features, _))) = load(&damaged).map(|encoder| predict(&encoder, "1,p\n2,q\n"))
        {
            assert!(features.iter().all(|feature| feature.is_finite()));
        }
    }
}

#[test]
fn the_raw_view_keeps_every_category_and_spells_new_ones() {
    let names = |rows: std::ops::Range<usize>| {
        Column::categorical("c", rows.map(|row| Some(format!("c{:03}", row / 2))))
    };
    let encoder = fit(&Table::new(vec![names(0..1000)]).unwrap());
    let new = Table::new(vec![names(997..1003)]).unwrap();
    let raw = encoder.encode_raw(&new, &[0, 1, 3, 4, 5]).unwrap();
    assert_eq!(raw.values.column(0).to_vec(), [498.0, 499.0, 500.0, 500.0, 501.0]);
    assert_eq!(raw.columns[0].levels, Some(500));
    assert_eq!(raw.columns[0].spellings[499..], ["c499", "c500", "c501"]);
}

#[test]
fn a_date_gives_its_weekday_month_and_time_of_day() {
    // Thursday 29 February 2024 at 18:00, and Wednesday 31 December 1969 at 06:00.
    let table = Table::new(vec![Column::date("when", vec![19_782.75, -0.75, f64::NAN])]).unwrap();
    let encoder = fit(&table);
    let values = encoder.encode_raw(&table, &[0, 1, 2]).unwrap().values;
    assert_eq!(values.row(0).to_vec(), [19_782.75, 3.0, 1.0, 0.75]);
    assert_eq!(values.row(1).to_vec(), [-0.75, 2.0, 11.0, 0.25]);
    assert!(values.row(2).iter().all(|value| value.is_nan()));
}

#[test]
fn raw_numbers_stay_apart_whatever_their_scale() {
    for (offset, unit) in [(0.0, 1.0), (1e9, 1.0), (0.0, 1e-60), (0.0, 1e200), (-1e15, 4.0)] {
        let numbers = [0.0, 1.0, 8.0, 9.0].map(|it| offset + unit * it);
        let table = Table::new(vec![Column::numeric("x", numbers.to_vec())]).unwrap();
        let encoder = fit(&table);
        let values = encoder.encode_raw(&table, &[0, 1, 2, 3]).unwrap().values;
        assert!(values.iter().is_sorted_by(|a, b| a < b), "{values}");
    }
}
