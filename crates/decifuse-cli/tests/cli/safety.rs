use std::io::Read;
use std::process::{Command, Stdio};

use crate::{BINARY, Folder};

#[test]
fn no_command_overwrites_an_input() {
    let folder = Folder::new();
    folder.run("fit iris.csv --pool quick.toml -o model");
    folder.write("member.csv", "x,y\n0.5,0.5\n");
    folder.write("scores.csv", "dataset,a,b\nx,1,2\ny,2,3\n");
    std::os::unix::fs::symlink("iris.csv", folder.path("link.csv")).unwrap();
    let contents = || {
        ["iris.csv", "quick.toml", "model", "member.csv", "scores.csv"]
            .map(|name| std::fs::read(folder.path(name)).unwrap())
    };
    let before = contents();
    for line in [
        "fit iris.csv -o ./iris.csv",
        "fit iris.csv -o link.csv",
        "fit iris.csv --pool quick.toml -o quick.toml",
        "predict model iris.csv -o iris.csv",
        "predict model iris.csv -o model",
        "fuse member.csv -o member.csv",
        "compare scores.csv --lower-is-better --diagram scores.csv",
    ] {
        folder.refuses(line, &["input"]);
    }
    assert!(contents() == before);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::new();
    folder.write("long.csv", &format!("x,y\n{}", "0.25,0.75\n".repeat(100_000)));
    let mut child = folder
        .command("fuse long.csv")
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
}

#[test]
fn a_write_that_fails_part_way_spares_the_previous_output() {
    let folder = Folder::new();
    folder.write("long.csv", &format!("x,y\n{}", "0.25,0.75\n".repeat(100_000)));
    for line in ["fuse long.csv -o out", "fit iris.csv --pool paper --combiner sum -o out"] {
        folder.write("out", "previous");
        // A limit on file size stands in for a full disk.
        let script = format!("trap '' XFSZ; ulimit -f 2; exec \"$0\" {line}");
        let output = Command::new("sh")
            .args(["-c", &script, BINARY])
            .current_dir(&folder.0)
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(1), "{output:?}");
        assert_eq!(
            (folder.read("out").as_str(), std::fs::read_dir(&folder.0).unwrap().count()),
            ("previous", 4)
        );
    }
}
