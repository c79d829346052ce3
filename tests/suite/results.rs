//! The files that a command writes, and the flags that ask for them.

use crate::support::Folder;

const HEIGHTS: &str = "read grid of numbers as h\nfield g = 0\nrule _ -> h += 1, g += 1\nstop after 1\nprint sum(h)\n";
#[cfg(target_os = "linux")]
const ENDLESS: &str =
    "fill grid[1, 1]\nfield x = 0.0\nrule _ -> x = random()\nstop when any(x > 1)\n";

fn with_heights() -> Folder {
    let folder = Folder::with_rules(HEIGHTS);
    folder.write("h.csv", "1,2\n3,4\n").write("g.csv", "5,6\n7,8\n").write("old.csv", "old");
    folder
}

#[test]
fn a_grid_or_a_field_may_be_saved_over_its_own_source() {
    let folder = with_heights();
    folder.gridrule("run mine.rules h.csv --save h.csv").printed();
    folder
        .gridrule("run mine.rules h.csv --field g=g.csv --save h=./h.csv --save g=g.csv")
        .printed();
    assert_eq!([folder.read("h.csv"), folder.read("g.csv")], ["3,4\n5,6\n", "6,7\n8,9\n"]);
}

#[test]
fn results_take_their_places_together_or_not_at_all() {
    let folder = with_heights();
    let run = "run mine.rules h.csv --series old.csv --save h.csv --save 1//(h-2)=new.csv";
    folder.gridrule(run).says(5, &["division by zero"]);
    assert_eq!([folder.read("h.csv"), folder.read("old.csv")], ["1,2\n3,4\n", "old"]);
    assert_eq!(folder.names(), ["g.csv", "h.csv", "mine.rules", "old.csv"]);
}

#[test]
fn an_input_with_no_case_gives_no_grid_to_write() {
    let folder = Folder::with_rules("cases counted\nread n\nfill grid[1, n]\ncell a\nprint n\n");
    folder.write("old.csv", "old");
    for command in
        ["run --save old.csv", "run --record a.gif --series old.csv", "sweep --mean a=old.csv"]
    {
        folder.gridrule_on(&format!("{command} mine.rules"), "0\n").says(2, &["no case"]);
        assert_eq!(folder.read("old.csv"), "old");
    }
    folder.gridrule_on("run mine.rules --series old.csv", "0\n").printed();
    assert_eq!(folder.read("old.csv"), "case,time,a\n");
}

#[test]
fn a_name_may_hold_an_equals_sign() {
    let folder = with_heights();
    folder.write("p=1/a.csv", "");
    folder.gridrule("run mine.rules h.csv --save p=1/a.csv --save h>=4=p=1/b=2.csv").printed();
    assert_eq!(
        [folder.read("p=1/a.csv"), folder.read("p=1/b=2.csv")],
        ["2,3\n4,5\n", "0,0\n1,1\n"]
    );
}

#[test]
fn a_series_suits_its_name_and_keeps_text_as_text() {
    let folder =
        Folder::with_rules("param t = '='\nparam u = 'u'\nfill grid[1, 2]\ncell a\nprint t, u\n");
    folder.gridrule("run mine.rules --series s.tsv --track t --track u --set u=\x1b").printed();
    assert_eq!(folder.read("s.tsv"), "time\ta\tt\tu\n0\t2\t'=\t␛\n");
}

#[test]
fn a_series_holds_back_any_number_of_idle_steps() {
    for (effect, end) in [("b", 1500), ("n = 0", 0)] {
        let cells = "fill grid[1, 100]\ncell a\ncell b\nfield n = 0\n";
        let folder =
            Folder::with_rules(&format!("{cells}rule a -> {effect} after 1500\nprint time\n"));
        let time = folder.gridrule("run mine.rules --series s.csv --track list(10^9+n)").printed();
        assert_eq!(time, format!("{end}\n"));
        let series = folder.read("s.csv");
        let times = series.lines().skip(1).map(|row| row.split(',').next().unwrap());
        assert!(times.eq((0..=end).map(|time| time.to_string())), "{effect}");
    }
}

#[test]
fn a_flag_that_would_do_nothing_is_refused() {
    let folder = with_heights();
    folder.write(
        "stops.rules",
        "param n = 2\nparam k = 1\nlet last = n * k\nfill grid[1, k]\nstop after last\nprint time\n",
    );
    folder.write("first.rules", format!("param p = 0\n{}", HEIGHTS.replace("g = 0", "g = p")));
    for (command, words) in [
        ("run first.rules h.csv --field g=g.csv --set p=1", "`--field g` replaces them"),
        ("run mine.rules h.csv --field g=g.csv --field g=h.csv", "`g` is given twice"),
        ("run mine.rules h.csv --save a.csv --scale 2", "`--scale` is for a picture"),
        ("run mine.rules h.csv --save a.png --grey --scale 2", "`--scale` is for a picture"),
        ("run mine.rules h.csv --save a.csv --grey", "`--grey` is for a .png"),
        ("run mine.rules h.csv --series a.npy", "writes a table"),
        ("run stops.rules --set n=1 --set n=2", "`n` is given twice"),
        ("test stops.rules --set m=1", "no param `m`"),
        ("run stops.rules --set n=5 --steps 1", "`--steps` replaces them"),
        ("why stops.rules --cell 0,0 --set n=5 --steps 1", "`--steps` replaces them"),
        ("sweep stops.rules --vary n=1,5 --steps 1", "`--steps` replaces them"),
        ("sweep stops.rules --vary k=1 --mean col=a{n}.csv", "may hold `{k}`"),
        ("sweep stops.rules --mean col=a.csv --shard 1/2", "no mean to write"),
        ("plan stops.rules --plan bfs", "`plan` makes none"),
        ("plan stops.rules --set k=2", "without an input"),
    ] {
        folder.gridrule(command).says(2, &[words]);
    }
    assert_eq!(folder.gridrule("run stops.rules --set k=5 --steps 1").printed(), "1\n");
}

#[cfg(target_os = "linux")]
mod on_linux {
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Child, Stdio};
    use std::time::Duration;

    use super::*;
    use crate::support::{BINARY, Ended, SHELL};

    #[test]
    fn no_result_replaces_an_input_or_another_result_under_any_name() {
        let folder = with_heights();
        let header = "ncols 2\nnrows 2\nxllcorner 0\nyllcorner 0\ncellsize 1\n";
        folder.write("h.asc", format!("{header}1 2\n3 4\n")).write("h.prj", "PROJCS[\"x\"]");
        folder.write("o.prj", "1 2\n").write("sub/.keep", "");
        let links =
            "ln -s h.csv soft.csv; ln h.csv hard.csv; ln -s . here; ln -s new.csv loose.csv";
        folder.shell(&format!("{links}; ln -s mine.rules rules.csv")).printed();
        let state = || folder.shell("ls -AR; cat *.asc *.prj [gho]*.csv mine.rules").printed();
        let before = state();
        for arguments in [
            "run mine.rules h.csv --series mine.rules",
            "run mine.rules h.csv --save rules.csv",
            "run mine.rules h.csv --series sub/../h.csv",
            "run mine.rules h.csv --series soft.csv",
            "run mine.rules h.csv --series hard.csv",
            "run mine.rules here/h.csv --save 'h * 2=h.csv'",
            "run mine.rules h.csv --save g=h.csv",
            "run mine.rules h.csv --field g=g.csv --save g.csv",
            "run mine.rules h.csv --field g=h.csv --save h.csv",
            "run mine.rules --series h.csv < h.csv",
            "run mine.rules h.asc --series h.prj",
            "run mine.rules h.asc --save n.asc --series n.prj",
            "run mine.rules h.csv --save new.csv --save g=here/new.csv",
            "run mine.rules h.csv --save new.csv --series loose.csv",
            "run mine.rules h.csv --record a.gif --record h=a.gif",
            "run mine.rules h.csv --save old.csv >> old.csv",
            "run mine.rules h.csv --save old.csv --series /dev/fd/3 3>> old.csv",
            "run mine.rules h.csv >> h.csv",
            "sweep mine.rules h.csv --mean h=h.csv",
            "sweep mine.rules h.csv --mean h=new.csv --mean g=new.csv",
            "sweep mine.rules h.csv --mean h=old.csv >> old.csv",
        ] {
            folder.shell(&format!("gridrule {arguments}")).says(2, &["are the same file"]);
            assert_eq!(state(), before, "{arguments}");
        }
        folder.gridrule("run mine.rules o.prj --save o.asc").says(2, &["o.prj"]);
        assert_eq!(state(), before);
    }

    #[test]
    fn links_pipes_and_permissions_outlast_a_save() {
        let folder = with_heights();
        let shown = folder.shell(
            "umask 027; chmod 604 old.csv; mkfifo pipe.csv
             ln -s old.csv soft.csv; ln -s made.csv loose.csv; ln -s /dev/null null.csv
             cat pipe.csv > piped &
             gridrule run mine.rules h.csv --save soft.csv --save loose.csv --save pipe.csv \
                 --save null.csv --series /dev/null > /dev/null
             wait; cmp old.csv made.csv; cmp old.csv piped; cat piped
             stat -c %a old.csv made.csv; stat -c %F soft.csv loose.csv pipe.csv",
        );
        assert_eq!(shown.printed(), "2,3\n4,5\n604\n640\nsymbolic link\nsymbolic link\nfifo\n");
    }

    #[test]
    fn a_file_that_cannot_be_written_fails_the_command() {
        let folder = with_heights();
        folder
            .shell("chmod 444 g.csv; ln -s /dev/full full.csv; ln -s loop.csv loop.csv")
            .printed();
        for name in ["g.csv", "full.csv", "loop.csv", "nowhere/a.csv"] {
            folder
                .gridrule(&format!("run mine.rules h.csv --save {name}"))
                .says(2, &["cannot-write"]);
        }
        let names = folder.names();
        folder
            .shell("ulimit -f 0; gridrule run mine.rules h.csv --save old.csv")
            .says(2, &["large"]);
        assert_eq!((folder.read("old.csv"), folder.names()), ("old".into(), names));
    }

    #[test]
    fn a_series_on_standard_output_adds_to_its_file() {
        let folder = with_heights();
        for (name, redirection) in [("/dev/stdout", ">>"), ("/proc/self/fd/1", ">")] {
            let run = format!("gridrule run mine.rules h.csv --series {name}");
            folder
                .shell(&format!("rm -f log; {{ echo a; {run}; echo z; }} {redirection} log"))
                .printed();
            assert_eq!(folder.read("log"), "a\ntime\n0\n14\n1\nz\n");
        }
    }

    #[test]
    fn a_closed_pipe_hides_no_failure_and_loses_no_file() {
        let folder = with_heights();
        folder.write("bad.rules", "print nothing\n").write("c/1.in", "1\n").write("c/1.ans", "0\n");
        folder.write("late.rules", "param n = 0\nfill grid[1, 1]\nprint 1\nprint 1 // n\n");
        for (arguments, code) in [
            ("test mine.rules --cases c", 1),
            ("check bad.rules --format json", 3),
            ("run late.rules", 5),
            ("sweep late.rules", 5),
            ("run mine.rules h.csv --save a.csv", 0),
            ("sweep mine.rules h.csv --runs 3 --mean h=b.csv", 0),
        ] {
            let (reader, writer) = std::io::pipe().unwrap();
            drop(reader);
            let mut command = folder.command(BINARY);
            let ended = command.args(arguments.split(' ')).stdout(writer).output().unwrap();
            assert_eq!(ended.status.code(), Some(code), "{arguments}");
        }
        assert_eq!(
            [folder.read("a.csv"), folder.read("b.csv")],
            ["2,3\n4,5\n", "2.0,3.0\n4.0,5.0\n"]
        );
    }

    /// Starts a run that writes a series, and waits for its temporary file.
    fn writing(folder: &Folder, before: &str) -> Child {
        let script = format!("ulimit -c 0; {before} exec {BINARY} run mine.rules --series old.csv");
        let mut command = folder.command(SHELL[0]);
        command.args(&SHELL[1..]).arg(script).stdin(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        while !folder.names().iter().any(|name| name.ends_with(".tmp")) {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(5));
        }
        child
    }

    fn signal(folder: &Folder, child: &Child, number: i32) -> Ended {
        folder.shell(&format!("kill -{number} {}", child.id()))
    }

    #[test]
    fn a_signal_leaves_the_old_file_and_no_temporary_one() {
        for rules in [ENDLESS, HEIGHTS] {
            let folder = Folder::with_rules(rules);
            folder.write("old.csv", "old");
            for number in [1, 10, 15] {
                let mut child = writing(&folder, "");
                let _input = child.stdin.take();
                signal(&folder, &child, number).printed();
                assert_eq!(child.wait().unwrap().signal(), Some(number));
                assert_eq!(folder.names(), ["mine.rules", "old.csv"]);
                assert_eq!(folder.read("old.csv"), "old");
            }
        }
    }

    #[test]
    fn a_signal_that_was_ignored_stays_so() {
        let folder = Folder::with_rules(HEIGHTS);
        let mut child = writing(&folder, "trap '' INT HUP;");
        for number in [1, 2] {
            signal(&folder, &child, number).printed();
        }
        // The input ends here, and is empty.
        assert_eq!(child.wait().unwrap().code(), Some(4));
    }
}
