//! Makes a random, well-typed rule file: its declarations here, and the rest from `phrases.txt`.

use super::phrases::{Phrases, Scope};
use super::sample::{Cells, Line, MISSING, Reads, Sample, Way};
use crate::eval::Thresholds;
use crate::luck::Luck;

const LETTERS: [&str; 10] = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"];
const DIGITS: [&str; 10] = ["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"];
/// Each row straddles a limit of one width of storage.
const NUMBERS: [[&str; 4]; 6] = [
    ["5", "9", "12", "30"],
    ["100", "127", "254", "255"],
    ["-1", "128", "256", "-129"],
    ["32767", "-32768", "32766", "300"],
    ["32768", "65536", "2147483647", "-2147483648"],
    ["2147483648", "-4294967296", "9007199254740993", "77"],
];
const FLOATS: [&str; 4] = ["0.5", "-2.25", "1e10", "0.1"];
/// Around the sizes of lanes, words and tiles.
const LONG_SIDES: [usize; 14] = [15, 16, 17, 31, 32, 33, 62, 63, 64, 65, 70, 127, 129, 200];
const TYPES: [&str; 10] =
    ["int", "int", "int", "int", "far", "float", "float", "truth", "char", "direction"];

struct Writer<'l> {
    luck: &'l Luck,
    phrases: Phrases<'l>,
    /// What holds for the whole file.
    file: Scope,
    size: [usize; 3],
    kinds: usize,
    fields: usize,
    lines: Vec<Line>,
}

pub(super) fn generate(seed: u64) -> Sample {
    let luck = &Luck::new(seed);
    let mut file = features(luck);
    let size = size(luck, &file);
    file.set("tiny", size.iter().product::<usize>() <= 30);
    let has_kinds =
        ["plain", "grow", "kinded"].iter().any(|flag| file.has(flag)) || luck.percent(95);
    file.set("kinds", has_kinds);
    let kinds = if has_kinds { luck.pick(&[2, 2, 2, 3, 3, 3, 4, 4, 5, 9]) } else { 0 };
    let phrases = Phrases::new(luck, include_str!("phrases.txt"));
    let mut writer = Writer { luck, phrases, file, size, kinds, fields: 0, lines: Vec::new() };
    let cases = writer.header();
    writer.kinds_and_grid();
    writer.fields();
    if writer.has("tiny") && seed.is_multiple_of(5) {
        writer.run_with_choices();
    } else {
        writer.commands();
        writer.names();
        if seed % 5 == 1 && !writer.has("grow") && !writer.has("large") {
            writer.search();
        }
        writer.run();
    }
    let (is_3d, seed) = (writer.file.has("3d"), luck.below(1000) as u64);
    let mut ways = Way::some(luck);
    if writer.file.has("large") {
        ways.iter_mut().for_each(|way| way.tuning.thresholds = Thresholds::SHIPPED);
    }
    Sample { lines: writer.lines, size, is_3d, cases, seed, ways }
}

fn features(luck: &Luck) -> Scope {
    let mut file = Scope::default();
    let is_plain = luck.percent(35);
    file.set("plain", is_plain);
    file.set(
        luck.pick(&["closed", "closed", "closed", "wrap", "wrap", "kinded", "kinded", "grow"]),
        true,
    );
    // The chance of each, in a plain file and in another.
    for (flag, chances) in [
        ("3d", [15, 12]),
        ("hex", [8, 8]),
        ("risky", [0, 20]),
        ("clocked", [0, 30]),
        ("timers", [45, 30]),
        ("chances", [10, 30]),
        ("moves", [10, 30]),
        ("rising", [55, 20]),
        ("given", [10, 25]),
        ("gaps", [50, 50]),
        ("large", [4, 1]),
        ("rich", [0, 50]),
    ] {
        file.set(flag, luck.percent(chances[usize::from(!is_plain)]));
    }
    file.set("large", file.has("large") && !file.has("3d") && !file.has("grow"));
    file.set("look1", true);
    file.set("look2", !(file.has("grow") && file.has("3d") || file.has("large")));
    file
}

fn size(luck: &Luck, file: &Scope) -> [usize; 3] {
    let up_to = |most: usize| 1 + luck.below(most);
    let [mut rows, cols] = match luck.below(100) {
        _ if file.has("3d") && file.has("grow") => [up_to(3), up_to(3)],
        // Enough for each fast path to be chosen as it is for users, threads included.
        _ if file.has("large") => [70 + up_to(60), 70 + up_to(130)],
        0..55 => [up_to(6), up_to(7)],
        55..70 => [4 + up_to(6), 4 + up_to(10)],
        70..88 => [up_to(3), luck.pick(&LONG_SIDES)],
        _ => [luck.pick(&LONG_SIDES), up_to(3)],
    };
    if file.has("hex") && file.has("wrap") {
        rows += rows % 2;
    }
    [if file.has("3d") { up_to(if rows * cols > 60 { 2 } else { 4 }) } else { 1 }, rows, cols]
}

impl Writer<'_> {
    fn has(&self, flag: &str) -> bool {
        self.file.has(flag)
    }

    fn read(&mut self, text: impl Into<String>, reads: Reads) {
        self.lines.push(Line { text: text.into(), reads });
    }

    /// Adds the lines of a phrase, if it fits a place with these flags.
    fn say(&mut self, phrase: &str, flags: &[&str]) -> bool {
        let mut scope = self.file.clone();
        flags.iter().for_each(|flag| scope.set(flag, true));
        scope.depth = if self.has("plain") { 1 } else { self.luck.pick(&[1, 1, 2, 2, 3]) };
        let Some(text) = self.phrases.write(phrase, &scope) else { return false };
        text.lines().for_each(|line| self.read(line, Reads::Nothing));
        true
    }

    /// Declares what every file has, and says how many cases there are.
    fn header(&mut self) -> usize {
        let origin = self.luck.pick(&[0, 0, 1]);
        self.say(&format!("origin {origin}{{end}}let base = {origin}"), &[]);
        self.say("param gain = 2{end}param rate = 0.3", &[]);
        self.say("{?wrap}edges wrap", &[]);
        self.say("{?kinded}edges {k0|k0|k1}", &[]);
        self.say("{?grow}edges grow k0", &[]);
        let has_cases =
            self.luck.percent(8) && self.say("cases {counted|until end|until rows == 0}", &[]);
        self.read(
            if self.has("3d") { "read layers, rows, cols" } else { "read rows, cols" },
            Reads::Size,
        );
        let reach = self.luck.below(3);
        self.read("read reach, float share, char mark", Reads::Text(format!("{reach} 0.75 x")));
        self.read("read items[3] of numbers", Reads::Text("3 300 -1".to_owned()));
        self.say("{?rich}let clamp(x, low) = max(low, min(x, 9))", &[]);
        self.say("{?rich}let higher(x, each y) = count(y > my x in cross)", &[]);
        if has_cases { 2 } else { 1 }
    }

    fn kinds_and_grid(&mut self) {
        let luck = self.luck;
        let format = luck.pick(&["chars", "chars", "digits", "numbers", "numbers", "floats"]);
        let (values, quote) = if format == "chars" { (LETTERS, "'") } else { (DIGITS, "") };
        let others: &[&'static str] = match format {
            "numbers" => &NUMBERS[luck.below(NUMBERS.len())],
            "floats" => &FLOATS,
            _ => &values[self.kinds..],
        };
        if self.kinds > 0 && luck.percent(2) {
            let count = luck.pick(&[254, 255, 256, 300]) - self.kinds;
            let spare: Vec<_> = (0..count).map(|n| format!("cell spare{n} glyph '?'")).collect();
            self.read(spare.join("\n"), Reads::Nothing);
        }
        for (kind, value) in values[..self.kinds].iter().enumerate() {
            let rest = if kind + 1 == self.kinds { " | _" } else { "" };
            let text = format!("cell k{kind} = {quote}{value}{quote}{rest} glyph '{kind}'");
            self.read(text, Reads::Nothing);
            self.name_kind(kind);
        }

        let sizes = if self.has("3d") { "layers, rows, cols" } else { "rows, cols" };
        if luck.percent(6) {
            self.say(&format!("fill grid[{sizes}]"), &[]);
            self.say("start _ -> {live} with chance 0.4", &[]);
            return;
        }
        let (usual, share) = (luck.below(self.kinds.max(1)), luck.pick(&[0, 0, 50, 80, 95]));
        let kinds = self.kinds;
        let cell = || match if luck.percent(share) { usual } else { luck.below(kinds.max(1)) } {
            kind if kind + 1 >= kinds && luck.percent(70) => luck.pick(others),
            kind => values[kind],
        };
        let cells = self.cells(cell, if matches!(format, "chars" | "digits") { "" } else { " " });
        let sizes = if self.has("3d") || luck.percent(80) { sizes } else { "_, _" };
        let keeps = luck.percent(if self.has("plain") { 20 } else { 60 });
        let ty = match format {
            "chars" => "char",
            "floats" => "float",
            _ => "int",
        };
        let field = if keeps {
            format!(" as {}{}", self.new_field(ty), self.carried())
        } else {
            String::new()
        };
        let ragged = if self.has("rich") && luck.percent(10) { " ragged" } else { "" };
        self.read(format!("read grid[{sizes}] of {format}{field}{ragged}"), cells);

        if (self.has("closed") || self.has("wrap")) && !self.has("plain") && luck.percent(15) {
            let row = luck.pick(&NUMBERS);
            let (cells, field) = (self.cells(|| luck.pick(&row), " "), self.new_field("int"));
            self.read(format!("read grid[{sizes}] of numbers as {field}"), cells);
        }
    }

    fn cells(&self, cell: impl Fn() -> &'static str, gap: &'static str) -> Reads {
        Reads::Grid(self.each_cell(cell), gap)
    }

    fn each_cell(&self, cell: impl Fn() -> &'static str) -> Cells {
        let [layers, rows, cols] = self.size;
        let layer = |_| (0..rows).map(|_| (0..cols).map(|_| cell()).collect()).collect();
        (0..layers).map(layer).collect()
    }

    /// A field whose values come through the options, as no rule in the file could make them.
    fn given_field(&mut self) {
        let (luck, carried) = (self.luck, self.carried());
        let ty = luck.pick(&["int", "int", "far", "float", "float", "truth", "char", "direction"]);
        let values: &[&'static str] = match ty {
            "int" => &["0", "1", "2", "3", "7", "-1", "300"],
            "far" => &["0", "5", "inf"],
            "float" => &FLOATS,
            "truth" => &["false", "true"],
            "char" => &["a", "b", "x"],
            _ => &["up", "left", "down_right", "right", "up_right"],
        };
        let gaps = if self.has("gaps") { luck.pick(&[3, 20, 60]) } else { 0 };
        let cells = self.each_cell(|| if luck.percent(gaps) { MISSING } else { luck.pick(values) });
        let first = if ty == "char" { "'a'" } else { values[0] };
        let name = self.new_field(ty);
        if gaps > 0 {
            self.phrases.add(ty, 40, format!("{{?cell}}{{?fields}}({name} ?? {first})"));
        }
        self.read(format!("field {name} = {first}{carried}"), Reads::Given(name, cells));
    }

    fn name_kind(&mut self, kind: usize) {
        self.phrases.add("kind", 1, format!("k{kind}"));
        // The blank of an endless grid changes only by a `birth`.
        if kind > 0 || !self.has("grow") {
            self.phrases.add("live", 1, format!("k{kind}"));
            for other in (0..self.kinds).filter(|&other| other != kind) {
                self.phrases.add("shift", 1, format!("k{kind} -> k{other}"));
                if other > kind {
                    self.phrases.add("rise", 1, format!("k{kind} -> k{other}"));
                }
            }
        }
    }

    fn carried(&self) -> &'static str {
        if self.has("moves") && self.luck.percent(50) { " carried" } else { "" }
    }

    fn new_field(&mut self, ty: &str) -> String {
        let (name, own) = (format!("f{}", self.fields), format!("write{}", self.fields));
        self.fields += 1;
        self.phrases.add(ty, 25, format!("{{?cell}}{{?fields}}{name}"));
        self.phrases.add("write", 1, format!("{{{own}}}"));
        self.phrases.add(&own, 3, format!("{name} = {{{ty}}}"));
        if matches!(ty, "int" | "float") {
            self.phrases.add(&own, 4, format!("{name} {{+=|-=}} {{{ty}}}"));
        }
        if self.has("rich") && !self.has("grow") {
            for place in [" at {heading}", " at {toward}", " at {nearby_offset}", "{some_position}"]
            {
                self.sends(&format!("{name}{place}"), ty);
            }
        }
        if matches!(ty, "int" | "far") {
            self.phrases.add("stamp", 1, format!("{name} = time"));
            let wear = format!("rule {{live}} -> {name} -= {{count}}");
            let ends = format!("rule {{shift}}, {name} = 0 when {name} <= {{count}}");
            self.phrases.add("erosion", 1, format!("{ends}{{end}}{wear} when {name} > -9"));
            self.phrases.add("erosion", 1, format!("rule {{shift}} when {{count}} >= {name}"));
            let less = "max(0, {count} % 3 + 1)";
            self.phrases.add("drain", 1, format!("{name} -= {less} when {name} is 1..20"));
        }
        name
    }

    /// Lets rules write to a place that is not their own.
    fn sends(&mut self, place: &str, ty: &str) {
        self.phrases.add("send", 1, format!("{{?turn}}{place} = {{{ty}}}"));
        if matches!(ty, "int" | "far" | "float") {
            let ty = if ty == "far" { "int" } else { ty };
            self.phrases.add("send", 2, format!("{place} {{+=|-=}} {{{ty}}}"));
        }
    }

    /// Texts, a table, and a var that the set-up sets.
    fn commands(&mut self) {
        if !self.has("rich") || !self.luck.percent(15) {
            return;
        }
        self.read("read table[2] of \"p={xs},{char cs}\"", Reads::Text("p=3,a\np=-1,b".to_owned()));
        self.read("var pen = gain\nassume pen > 0", Reads::Nothing);
        let layer = if self.has("3d") { "_, " } else { "" };
        let paint =
            if self.kinds > 0 { format!("start [{layer}0..n, pen] -> k1") } else { String::new() };
        let text = format!(
            "repeat until line ends {{\non \"R{{n}}\" {{ set pen += n }}\non \"D{{n}}\" {{ {paint} }}\n}}"
        );
        self.read(text, Reads::Text("D1, R-1, D2".to_owned()));
        self.read("read \"{_}x{depth}\"", Reads::Text("4x5".to_owned()));
        self.phrases.add("int", 4, "{?running}{?vars}{pen|depth|sum(xs)}");
    }

    fn fields(&mut self) {
        if self.has("given") {
            self.given_field();
        }
        let counts: &[usize] = if self.has("plain") { &[0, 0, 0, 0, 1] } else { &[0, 1, 1, 2, 3] };
        for _ in 0..self.luck.pick(counts) {
            let (ty, carried) = (self.luck.pick(&TYPES), self.carried());
            // Past the border, a field has a value only if this is a constant or goes by the kind.
            let is_simple = self.has("grow") || self.has("kinded") && self.luck.percent(97);
            let first = if is_simple && self.luck.percent(50) && self.kinds > 0 {
                format!("{{@leaf}}if {{kind}} then {{{ty}}} else {{{ty}}}")
            } else if is_simple {
                format!("{{@leaf}}{{{ty}}}")
            } else {
                format!("{{+cell}}{{{ty}}}")
            };
            let phrase = format!("field f{} = {first}{carried}", self.fields);
            self.say(&phrase, &["fields", "positions", "draws"]);
            self.new_field(ty);
        }
        if self.kinds > 0 && self.luck.percent(10) {
            let layer = if self.has("3d") { "_, " } else { "" };
            let text = format!("repeat 3 {{\nread y, x\nstart [{layer}y, x] -> k1\n}}");
            self.read(text, Reads::Text("1 1\n0 2\n2 64".to_owned()));
        }
        for _ in 0..self.luck.pick(&[0, 0, 0, 1, 2]) {
            self.say("{start}", &["cell", "fields", "positions", "draws"]);
        }
    }

    /// Vars, `let`s and a named range.
    fn names(&mut self) {
        let luck = self.luck;
        for number in 0..if self.has("plain") { 0 } else { luck.pick(&[0, 0, 1, 2]) } {
            let (ty, name) = (luck.pick(&TYPES), format!("v{number}"));
            self.say(&format!("var {name} = {{{ty}}}"), &["fields", "positions"]);
            self.phrases.add(ty, 6, format!("{{?running}}{{?vars}}{name}"));
            self.phrases.add("set", 2, format!("set {name} = {{-cell}}{{{ty}}}"));
            self.phrases.add("set", 1, format!("set {name} = {{-cell}}{{{ty}}} when {{truth}}"));
            if self.has("rich") {
                self.sends(&name, ty);
            }
            if ty == "int" {
                self.phrases.add("set", 3, format!("set {name} {{+=|-=}} {{-cell}}{{int}}"));
                self.phrases.add("countdown", 1, format!("set {name} -= 1 when {name} is 1..9"));
            }
        }
        if self.has("plain") && luck.percent(20) && self.say("var tally = 0", &[]) {
            self.phrases.add("set", 1, "set tally += count({live})");
            self.phrases.add("set", 1, "set tally = max(tally, count({live})) when any({live})");
            self.phrases.add("shown", 20, "tally");
        }
        for number in 0..luck.pick(&[0, 0, 1, 2]) {
            let (ty, name) = (luck.pick(&TYPES), format!("s{number}"));
            let ty = if self.has("plain") { "count" } else { ty };
            // What the `let` may use, and what a place that uses it must then allow.
            let (uses, needs) = match luck.below(4) {
                _ if self.has("plain") => ("{-look2}", "{!out}{?look1}"),
                0 => ("{-look1}{-look2}{+search}{+total}{+my}{@beyond}", "{?my}"),
                1 if self.has("clocked") => ("{-look1}{-look2}{+draws}", "{?draws}"),
                _ => ("{-look2}", "{!out}{?look1}"),
            };
            if self.say(&format!("let {name} = {uses}{{{ty}}}"), &["cell", "fields"]) {
                self.phrases.add(ty, 15, format!("{{?cell}}{{?running}}{{?fields}}{needs}{name}"));
            }
        }
        let ty = luck.pick(&TYPES);
        if self.say(
            &format!("{{?rich}}let g(u, each w) = {{-look2}}{{+u}}{{+w}}{{{ty}}}"),
            &["cell", "fields"],
        ) {
            let call = "g({@grid_wide}{int}, {+cell}{@beyond}{+total}{+search}{int})";
            self.phrases.add(
                ty,
                10,
                format!("{{>}}{{?cell}}{{?running}}{{?fields}}{{!out}}{{?look1}}{call}"),
            );
        }
        if luck.percent(15) && self.say("range near = {-look1}{shape}", &[]) {
            self.phrases.add("shape", 15, "near");
        }
    }

    /// Declares a choice, which the phrases may use where `place` is set.
    fn choice(&mut self, name: &str, place: &str, ending: &str) {
        let sources = [
            ("int", "{1..3|reach..2|items}"),
            ("direction", "left | right | {up|down}"),
            ("truth", "false | true"),
            ("marks", "cells({kind} and row + col < 3 and row < 2)"),
        ];
        let (ty, source) =
            self.luck.pick(&sources[..if self.has("grow") || self.kinds == 0 { 3 } else { 4 }]);
        if self.say(&format!("choose {name} in {source}{ending}"), &[]) {
            let (ty, cell) =
                if ty == "marks" { ("truth", "{?cell}{?positions}{!out}") } else { (ty, "") };
            self.phrases.add(ty, 40, format!("{{?{place}}}{cell}{name}"));
        }
    }

    fn run_with_choices(&mut self) {
        let luck = self.luck;
        let (sets_up, forks) = luck.pick(&[(true, false), (false, true), (true, true)]);
        if sets_up {
            self.choice("c0", "chosen", "");
            self.say("{start}", &["cell", "fields", "positions", "draws", "chosen"]);
        }
        self.names();
        if forks {
            self.choice("c1", "stepping", " each step");
        }
        self.file.set("chosen", true);
        let mut flags = vec!["cell", "fields", "running", "vars", "stepping"];
        flags.extend((!self.has("grow")).then_some("positions"));
        flags.extend(if self.has("clocked") { &["clock", "draws"][..] } else { &[] });
        self.say("{behaviour}", &flags);
        let flags = ["fields", "running", "vars", "positions"];
        let repeats =
            luck.percent(40) && self.say("{!clocked}{!timers}{!chances}stop when repeated", &[]);
        self.say("{choice_stop}", &flags);
        self.say("stop after {1|2|3}", &[]);
        self.file.set("plain", false);
        self.file.set("totals", !(repeats && forks));
        self.say("print {+clock}{survey}, {survey}", &flags);
    }

    /// A search, which is printed and which rules may use.
    fn search(&mut self) {
        let is_seen = "{?state}{!total}{!search}";
        for (ty, state) in [("int", "n"), ("truth", "b"), ("direction", "d")] {
            self.phrases.add(ty, 20, format!("{is_seen}{state}"));
        }
        if !self.say("{walker}", &["cell", "fields", "positions"]) {
            return;
        }
        let fits = "{?cell}{?running}{?fields}{!state}";
        self.phrases.add("far_float", 9, format!("{fits}float(w)"));
        for test in ["(w < 3)", "(w({question}) < inf)", "path(w, to: {question})"] {
            self.phrases.add("truth", 5, format!("{fits}{test}"));
        }
        for _ in 0..2 {
            self.say("{?kinds}print {answer}", &["cell", "fields", "positions"]);
        }
    }

    fn run(&mut self) {
        let luck = self.luck;
        let mut flags = vec!["cell", "fields", "running", "vars"];
        flags.extend((!self.has("grow")).then_some("positions"));
        flags.extend(if self.has("clocked") { &["clock", "draws"][..] } else { &[] });
        if luck.percent(96) {
            self.say("{behaviour}", &flags);
        }

        let mut flags = vec!["fields", "running", "vars", "positions"];
        if luck.percent(60) {
            self.say("{stop}", &flags);
        }
        let steps: &[usize] = match (self.has("grow"), self.has("tiny")) {
            (true, _) if self.has("3d") => &[1, 2],
            (true, _) => &[2, 3, 6],
            (_, true) if self.has("timers") => &[9, 20, 61, 90],
            (_, true) => &[2, 5, 9, 20, 61],
            _ if self.has("plain") && self.has("large") => &[7, 12],
            _ if self.has("plain") => &[3, 8, 17, 30],
            _ => &[1, 2, 3, 6],
        };
        if !(self.has("tiny")
            && self.has("risky")
            && !self.has("grow")
            && !self.has("clocked")
            && luck.percent(30))
        {
            self.say(&format!("stop after {}", luck.pick(steps)), &[]);
        }
        flags.push("clock");
        self.file.set("plain", false);
        if luck.percent(15) {
            self.say("{every}", &flags);
        }
        for _ in 0..luck.pick(&[1, 1, 2]) {
            self.say("{print}", &flags);
        }
    }
}
