use super::*;

pub(super) const VERSION_3: &str = r#"<?xml version="1.0"?>
<adag xmlns="http://pegasus.isi.edu/schema/DAX" version="3.6" jobCount="99">
  <file name="raw"><metadata key="size">10</metadata></file>
  <executable name="x"><metadata key="size">99</metadata></executable>
  <child ref="b"><parent ref="a"/></child>
  <job id="a" name="first">
    <argument>-i <file name="other"/> &amp; more</argument>
    <profile namespace="pegasus" key="runtime"> 4 </profile>
    <profile namespace="pegasus" key="cores">2</profile>
    <profile namespace="pegasus" key="memory">3</profile>
    <uses name="raw" link="input"/>
    <uses name="x&amp;y" link="output"><metadata key="size">20</metadata><metadata key="Size">big</metadata></uses>
  </job>
  <!-- <job id="gone"/> -->
  <job id="b"><metadata key="time">60</metadata>
    <uses name="x&amp;y" link="input"/><uses name="out" link="output"/><uses name="state" link="checkpoint"/>
  </job>
</adag>"#;

/// A DAX file from jobs written as `ID SECONDS LINK:FILE:SIZE ...` and edges as `PARENT CHILD`.
fn dax(jobs: &[&str], edges: &[&str]) -> String {
    let mut text = "<adag>\n".to_owned();
    for job in jobs {
        let words: Vec<&str> = job.split(' ').collect();
        text += &format!(r#"<job id="{}" runtime="{}">"#, words[0], words[1]);
        for parts in words[2..].iter().map(|word| Vec::from_iter(word.split(':'))) {
            text += &format!(r#"<uses link="{}" file="{}" size="{}"/>"#, parts[0], parts[1], parts[2]);
        }
        text += "</job>\n";
    }
    for (parent, child) in edges.iter().filter_map(|edge| edge.split_once(' ')) {
        text += &format!("<child ref=\"{child}\"><parent ref=\"{parent}\"/></child>\n");
    }
    text + "</adag>"
}

#[test]
fn version_3_gives_what_its_profiles_and_sizes_state() {
    let file = parse(VERSION_3);
    assert_eq!(outline(&file), ["a 4 () raw=10 > x&y=20", "b 0 (a) x&y=20 > out=0"]);
    let first = &file.workflow.tasks[TaskId(0)];
    assert_eq!((first.cores, first.memory.0, file.missing_runtimes), (2, 3_000_000, 1));
    assert_eq!(
        counted(&file),
        [
            "tasks without a runtime: 1",
            "files without a size: 1",
            "uses of a file as neither input nor output: 1"
        ]
    );
}

#[test]
fn a_size_is_the_writers_or_else_the_first_readers() {
    let file = parse(&dax(
        &["b 1 input:f:1 input:raw:5", "a 1 output:f:2 input:raw:6", "c 1 input:f:3"],
        &["a b", "a c"],
    ));
    assert_eq!(outline(&file), ["b 1 (a) f=2 raw=5 >", "a 1 () raw=5 > f=2", "c 1 (a) f=2 >"]);
    assert_eq!(
        file.warnings,
        [
            "w: files with conflicting sizes: 2 (such as `f`); the writer's size is used, or else the first one given"
        ]
    );
}

#[test]
fn a_reader_takes_the_versions_of_its_parents_or_else_all() {
    let file = parse(&dax(&["a 1 output:f:1", "b 1 output:f:2", "c 1 input:f:1", "d 1 input:f:1"], &["b c"]));
    assert_eq!(
        outline(&file),
        ["a 1 () > a/f=1", "b 1 () > b/f=2", "c 1 (b) b/f=2 >", "d 1 (a b) a/f=1 b/f=2 >"]
    );
    assert!(counted(&file).contains(&"files with several writers: 1"));
}

#[test]
fn a_file_updated_in_place_is_not_a_cycle() {
    let file = parse(&dax(&["a 1 input:f:1 output:f:2", "b 1 inout:f:3", "c 1 input:f:3"], &["a b", "b c"]));
    assert_eq!(outline(&file), ["a 1 () f=1 > a/f=2", "b 1 (a) a/f=2 > b/f=3", "c 1 (b) b/f=3 >"]);
    let file = parse(&dax(&["a 1 output:f:1", "b 1 inout:f:1"], &[]));
    assert_eq!(outline(&file), ["a 1 () > a/f=1", "b 1 (a) a/f=1 > b/f=1"]);
}

#[test]
fn negative_amounts_become_zero_and_a_bare_dependency_stays() {
    let file = parse(&dax(&["a -1.6 output:f:-7", "b -0.1 input:f:-7", "c 0"], &["a b", "b c", "b c"]));
    assert_eq!(outline(&file), ["a 0 () > f=0", "b 0 (a) f=0 >", "c 0 (b) >"]);
    assert_eq!(
        counted(&file),
        ["tasks with a negative runtime: 2", "files with a negative size: 1", "dependencies without data: 1"]
    );
}

#[test]
fn a_task_may_take_many_cores_and_tags_may_have_a_prefix() {
    let file = parse(r#"<p:adag xmlns:p="x"><p:job id="a" runtime="1" cores="256"/></p:adag>"#);
    assert_eq!(file.workflow.tasks[TaskId(0)].cores, 256);
}

#[test]
fn faults_are_placed_and_named() {
    assert_refused(&dax(&["a 1 output:f:1", "b 1 input:f:1"], &["b a"]), ":2:1", "cycle: a -> b -> a");
    assert_refused(&dax(&["a 1"], &["z a"]), ":3:16", "no task named `z`");
    assert_refused(&dax(&["a 1", "a 2"], &[]), ":3:1", "two tasks `a`");
    assert_refused(&dax(&["a 1,5"], &[]), ":2:1", "`1,5` is not a finite number");
    assert_refused(&dax(&["a 1 ouptut:f:1"], &[]), ":2:25", "`ouptut` is not a known link");
    assert_refused("<adag>\n<job id='a'/>", ":2:14", "the file ends");
    assert_refused("<adag>\n<job id='a'></adag>", ":2:13", "well-formed");
    assert_refused("<adag>\n<job name='a'/></adag>", ":2:1", "no `id`");
    assert_refused("<!DOCTYPE adag [<!ENTITY e 'x'>]>\n<adag><job id='&e;'/></adag>", ":2:7", "entity");
    assert_refused("<adag><job id='a'/></adag>\n<adag/>", ":2:1", "the one `<adag>`");
}

#[test]
fn no_element_is_dropped_for_its_letter_case_or_its_place() {
    let capitals = VERSION_3.replace("job", "Job").replace("uses", "USES").replace("runtime", "Runtime");
    assert_eq!(parse(&capitals), parse(VERSION_3));
    assert_refused("<adag><jobs><job id='a'/></jobs></adag>", ":1:13", "`<job>` does not belong here");
    assert_refused("<adag><job id='a'/><uses file='f'/></adag>", ":1:20", "`<uses>` does not belong here");
}

#[test]
fn profiles_come_from_the_executable_and_from_condor() {
    let profile = |key: &str, value: &str| {
        let (namespace, key) = key.split_once(' ').unwrap();
        format!(r#"<profile namespace="{namespace}" key="{key}">{value}</profile>"#)
    };
    let executables = format!(
        r#"<executable name="x">{}<pfn url="u">{}</pfn></executable><executable name="x" version="2">{}</executable>"#,
        profile("pegasus cores", "8"),
        profile("pegasus runtime", "5"),
        profile("condor request_memory", "2 GB"),
    );
    let jobs = format!(
        r#"<job id="a" name="x" version="1.0"/><job id="b" name="x">{}</job><job id="c" name="x" version="2" runtime="1"/>
           <job id="d" namespace="other" name="x" runtime="1">{}{}{}</job>"#,
        profile("pegasus cores", "2"),
        profile("pegasus cores", "2"),
        profile("condor request_cpus", "3"),
        profile("condor request_memory", "100"),
    );
    let file = parse(&format!("<adag>{executables}{jobs}</adag>"));
    let needs = file.workflow.tasks.iter().map(|task| (task.runtime.seconds(), task.cores, task.memory.0));
    assert_eq!(Vec::from_iter(needs), [(5.0, 8, 0), (5.0, 8, 0), (1.0, 1, 2 << 30), (1.0, 3, 100 << 20)]);
    assert_eq!(counted(&file), ["jobs whose profiles disagree with their executable's: 1"]);

    let executable =
        |cores| format!("\n<executable name='x'>{}</executable>", profile("pegasus cores", cores));
    assert_refused(&format!("<adag>{}{}</adag>", executable("1"), executable("2")), ":3:1", "disagree");
    assert_refused(&format!("<adag><job id='a'/>{}</adag>", executable("2")), ":2:1", "after a job");
    let formula = format!("<adag><job id='a'>\n{}</job></adag>", profile("condor request_memory", "2 * X"));
    assert_refused(&formula, ":2:1", "enforce_memory");
}
