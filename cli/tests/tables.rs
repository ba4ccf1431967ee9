//! Tables in text, and .npz archives.

use std::io::Write;

use crate::sandbox::Sandbox;

#[test]
fn a_table_is_read_however_it_was_saved() {
    let sandbox = Sandbox::new();
    let utf16 = Vec::from_iter(
        "\u{feff}x\ty\r\n1.5\t-2\r\n3\t4e1\r\n".encode_utf16().flat_map(u16::to_le_bytes),
    );
    let tables: [(&[u8], &str); 10] = [
        (b"1.5,-2\n3,40", ""),
        (b"\xef\xbb\xbfRun 7, day 2, final\n\nx,y\n\"1.5\", -2,\r\n,,\n3,4e1,\n", ""),
        (b"# saved by numpy\n 1.5   -2\n 3\t 4.0D+01\n", ""),
        (b"sep=;\nL\xe4nge;Breite\n1,5;-2\n3;40\n", "--decimal-comma"),
        (b",a,b\nfirst,1.5,-2\nsecond,3,40\n", ""),
        (b",0,1\n0,1.5,-2\n1,3,40\n", ""),
        (b"0,1\n1.5,-2.0\n3.0,40.0\n", "--skip-rows 1"),
        ("1.5 −2\r3 40\r".as_bytes(), ""),
        (b"1.5,-2,3,40\n", "--shape 2x2"),
        (&utf16, ""),
    ];
    for (table, options) in tables {
        sandbox.write("a.csv", table);
        sandbox.run(&format!("matrix-power a.csv --exponent 1 {options} -o out"), 0);
        assert_eq!(
            sandbox.load("out/x.npy").data(),
            [1.5, -2.0, 3.0, 40.0],
            "{}",
            String::from_utf8_lossy(table)
        );
    }
}

#[test]
fn an_ambiguous_or_broken_table_says_why() {
    let sandbox = Sandbox::new();
    for (table, options, cause) in [
        (
            "1,5;2\n3;4,25\n",
            "",
            "line 1, column 1: the comma in `1,5` may mark decimals or thousands",
        ),
        (
            "0,1\n1.5,2.5\n3.5,4.5\n",
            "",
            "line 1 counts from 0, so it may be a header: add --skip-rows 1",
        ),
        ("x,y\n1,2\n3\n", "", "line 3 has 1 entries, but line 2 has 2"),
        ("1,2\n,4\n", "", "line 2, column 1: the cell is empty"),
        ("x,y\n#DIV/0!,#REF!\n1,2\n3,4\n", "", "line 2, column 1: `#DIV/0!` is not a number"),
        ("1,two\n3,4\n", "", "line 1, column 2: `two` is not a number"),
        ("1,2\n3,1e999\n", "", "`1e999` is too large for f64"),
        ("x,y\n", "", "the table has no numbers"),
        ("1,2,3,4\n5,6,7,8\n", "", "add --shape 2x2"),
        ("1,2\n3,4\n", "--shape 3x3", "--shape 3x3 needs a table with rows of 9 numbers"),
    ] {
        sandbox.write("a.csv", table);
        sandbox.refuses(&format!("det a.csv {options}"), 2, cause);
    }
}

#[test]
fn rows_of_tables_are_batches_of_matrices_and_of_vectors() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "2,0,0,4\n0,1,1,0\n");
    sandbox.write("b.txt", "2 4\n5 6\n");
    sandbox.run("solve a.csv b.txt --shape 2x2 --vectors -o out", 0);
    sandbox.assert_file("out/x.npy", &[2, 2], &[1.0, 1.0, 6.0, 5.0], 0.0);

    [("lower", "3"), ("diagonal", "0\n1\n"), ("upper", "2"), ("b", "4\n5")]
        .iter()
        .for_each(|(name, text)| sandbox.write(name, text));
    sandbox.run("solve-tridiagonal lower diagonal upper b --check -o out", 0);
    sandbox.assert_file("out/x.npy", &[2, 1], &[1.0, 2.0], 1e-15);
}

#[test]
fn arrays_of_an_archive_are_named_and_broadcast() {
    let sandbox = Sandbox::new();
    sandbox.save("a.npy", &[2, 3, 1, 1], &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]);
    sandbox.save("b.npy", &[2, 1, 1, 2], &[1.0, 10.0, -1.0, 0.0]);
    for (file, names) in [("both.npz", &["a.npy", "b.npy"][..]), ("one.npz", &["a.npy"])] {
        let mut archive = zip::ZipWriter::new(std::fs::File::create(sandbox.path(file)).unwrap());
        for name in names {
            archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
            archive.write_all(&std::fs::read(sandbox.path(name)).unwrap()).unwrap();
        }
        archive.finish().unwrap();
    }
    for inputs in ["one.npz both.npz:b", "a.npy b.npy --check"] {
        sandbox.run(&format!("matmul {inputs} -o out"), 0);
        sandbox.assert_file(
            "out/c.npy",
            &[2, 3, 1, 2],
            &[1., 10., 2., 20., 3., 30., -4., 0., -5., 0., -6., 0.],
            0.0,
        );
    }
    sandbox.refuses("det both.npz", 2, "it holds a, b: name one, as in both.npz:a");
    sandbox.refuses("det both.npz:c", 2, "it has no array c, only a, b");
    sandbox.write("cut.npz", &std::fs::read(sandbox.path("both.npz")).unwrap()[..100]);
    sandbox.refuses("det cut.npz", 2, "this is no whole .npz file");
}

#[test]
fn point_sets_are_aligned_as_a_batch_or_as_segments() {
    let sandbox = Sandbox::new();
    sandbox.write("source.csv", "x,y\n0,0\n1,0\n9,9\n");
    sandbox.write("target.csv", "x,y\n5,0\n5,1\n0,0\n");
    sandbox.write("weights.csv", "1\n1\n0\n");
    sandbox.write("offsets.csv", "0,2,3\n");
    sandbox.run("kabsch source.csv target.csv weights.csv --check -o out", 0);
    sandbox.assert_file("out/rotation.npy", &[2, 2], &[0., -1., 1., 0.], 1e-15);
    sandbox.run("kabsch-segments source.csv target.csv offsets.csv --check -o out", 0);
    sandbox.assert_file("out/translation.npy", &[2, 2], &[5., 0., -9., -9.], 1e-14);
}
