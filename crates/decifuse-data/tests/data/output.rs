use std::fs;
use std::io::Write;

use decifuse_data::ndarray::{Array2, array};
use decifuse_data::{CsvWriter, NpyWriter, OutputFile, check_not_input};

use crate::*;

#[test]
fn a_file_is_replaced_only_when_it_is_committed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.csv");
    fs::write(&path, "old").unwrap();
    let state = || (fs::read_to_string(&path).unwrap(), fs::read_dir(&folder).unwrap().count());
    let start = || {
        let mut output = OutputFile::create(&path).unwrap();
        output.write_all(b"new").unwrap();
        output
    };
    drop(start());
    assert_eq!(state(), ("old".into(), 1));
    start().commit().unwrap();
    assert_eq!(state(), ("new".into(), 1));
    assert_fails(OutputFile::create(folder.path().join("absent/out.csv")), &["absent/out.csv"]);
    assert_fails(OutputFile::create(folder.path()), &["directory"]);
}

#[cfg(unix)]
#[test]
fn links_are_followed_and_permissions_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let [plain, real, link, hard] =
        ["plain", "real", "link", "hard"].map(|name| folder.path().join(name));
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    fs::write(&plain, "").unwrap();
    symlink("real", &link).unwrap();
    OutputFile::create(&link).unwrap().commit().unwrap();
    assert_eq!(mode(&real), mode(&plain));
    fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
    OutputFile::create(&link).unwrap().commit().unwrap();
    assert!(link.is_symlink() && mode(&real) == 0o600);

    fs::hard_link(&real, &hard).unwrap();
    for output in [&real, &link, &hard] {
        assert_fails(check_not_input(output, [&plain, &real]), &["overwritten"]);
    }
    check_not_input(&plain, [&real]).unwrap();
}

#[cfg(target_os = "linux")]
#[test]
fn a_pipe_is_written_directly_and_a_closed_one_can_be_told() {
    use std::os::fd::AsRawFd;

    let (mut reader, writer) = std::io::pipe().unwrap();
    let path = format!("/dev/fd/{}", writer.as_raw_fd());
    let mut matrix = NpyWriter::create(&path, 2).unwrap();
    matrix.write(&[0.25, 0.75]).unwrap();
    matrix.commit().unwrap();
    let mut bytes = [0; 136];
    std::io::Read::read_exact(&mut reader, &mut bytes).unwrap();
    assert_eq!(predictions::open(&[input(bytes)], &[]).unwrap().values, [25, 75]);

    let mut output = OutputFile::create(&path).unwrap();
    drop(reader);
    assert_eq!(output.write(b"x").unwrap_err().kind(), std::io::ErrorKind::BrokenPipe);
}

#[test]
fn a_matrix_is_written_in_parts() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.npy");
    let mut matrix = NpyWriter::create(&path, 2).unwrap();
    matrix.write(&[1.0, 2.0, 3.0, 4.0]).unwrap();
    matrix.write(&[5.0, 6.0]).unwrap();
    assert_fails(matrix.write(&[7.0]), &["whole rows"]);
    matrix.commit().unwrap();
    let read: Array2<f32> = ndarray_npy::read_npy(&path).unwrap();
    assert_eq!(read, array![[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]);
}

#[test]
fn formulas_stay_text_and_read_back() {
    let labels = ["=1+1", "@SUM(A1)", "-x", "+cmd|a", "'=quoted", "a;=b", "-1", "+1", "-", "'tis"];
    let mut csv = CsvWriter::new(Vec::new());
    csv.text("x").text("y").end_row().unwrap();
    for label in labels {
        csv.number(0.5).text(label).end_row().unwrap();
    }
    let text = String::from_utf8(csv.finish().unwrap()).unwrap();
    let written: Vec<&str> = text.lines().skip(1).map(|line| &line[4..]).collect();
    assert_eq!(
        written,
        [
            "'=1+1",
            "'@SUM(A1)",
            "'-x",
            "\"'+cmd|a\"",
            "''=quoted",
            "\"a;=b\"",
            "-1",
            "+1",
            "-",
            "'tis"
        ]
    );
    assert_eq!(rows(&read(text)), labels.map(|label| format!("0.5 {label}")));
}
