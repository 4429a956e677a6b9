//! The shape of the source that docs/architecture.md describes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// A module's path from the crate's root.
type ModulePath = Vec<String>;

/// Each module's source, without its comments and unit tests.
fn modules() -> BTreeMap<ModulePath, String> {
    fn collect(folder: &Path, above: &[String], found: &mut BTreeMap<ModulePath, String>) {
        for entry in fs::read_dir(folder).unwrap() {
            let file = entry.unwrap().path();
            let name = file.file_stem().unwrap().to_string_lossy().into_owned();
            let mut module = above.to_vec();
            module.extend(Some(name).filter(|name| name != "mod" && name != "lib"));

            if file.is_dir() {
                collect(&file, &module, found);
            } else if !file.ends_with("tests.rs") {
                let source = fs::read_to_string(&file).unwrap();
                let product = source.split("#[cfg(test)]\nmod tests").next().unwrap();
                let code = product
                    .lines()
                    .filter(|line| !line.trim().starts_with("//"));
                found.insert(module, code.collect::<Vec<_>>().join("\n"));
            }
        }
    }

    let mut found = BTreeMap::new();
    collect(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("src"),
        &[],
        &mut found,
    );
    found
}

/// Every path that a module's source spells from `crate` or `super`, with braces opened out.
fn imports(module: &[String], source: &str) -> Vec<ModulePath> {
    let spaced = source.replace("::", " :: ");
    let spaced = spaced.replace(|c: char| !c.is_alphanumeric() && !"_:{},".contains(c), " ");
    let spaced = spaced
        .replace('{', " { ")
        .replace('}', " } ")
        .replace(',', " , ");
    let mut words = spaced.split_whitespace().peekable();

    let mut paths = Vec::new();
    while let Some(&word) = words.peek() {
        if word == "crate" || word == "super" {
            follow(module.to_vec(), &mut words, &mut paths);
        } else {
            words.next();
        }
    }
    paths
}

fn follow<'a>(
    mut path: ModulePath,
    words: &mut std::iter::Peekable<impl Iterator<Item = &'a str>>,
    paths: &mut Vec<ModulePath>,
) {
    match words.next().unwrap() {
        "crate" => path.clear(),
        "super" => drop(path.pop()),
        "{" => {
            while words.next_if_eq(&"}").is_none() {
                follow(path.clone(), words, paths);
                words.next_if_eq(&",");
            }
            return;
        }
        name => path.push(name.into()),
    }

    // A glob has become a space, and leaves `::` with no name after it.
    if words.next_if_eq(&"::").is_some() && ![Some(&","), Some(&"}")].contains(&words.peek()) {
        follow(path, words, paths);
    } else {
        paths.push(path);
    }
}

/// Pairs of modules with one parent, of which the first, or something in it, imports from the
/// second.
fn imports_between_siblings() -> BTreeSet<(ModulePath, ModulePath)> {
    let modules = modules();
    let mut pairs = BTreeSet::new();
    for (module, source) in &modules {
        for path in imports(module, source) {
            let shared = module.iter().zip(&path).take_while(|(a, b)| a == b).count();
            if let (Some(from), Some(to)) = (module.get(..=shared), path.get(..=shared))
                && modules.contains_key(to)
            {
                pairs.insert((from.to_vec(), to.to_vec()));
            }
        }
    }
    pairs
}

#[test]
fn imports_point_down() {
    let page = include_str!("../../docs/architecture.md");
    let table = page.split("\n## ").next().unwrap();
    let layers: Vec<_> = table
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split('`').next())
        .collect();
    assert_eq!(layers.len(), 12);

    let depth = |module: &[String]| layers.iter().position(|layer| module == [*layer]);
    let pairs = imports_between_siblings();
    assert!(pairs.contains(&(vec!["study".into()], vec!["sim".into()])));
    for (from, to) in pairs {
        let is_upward = depth(&from)
            .zip(depth(&to))
            .is_some_and(|(from, to)| to < from);
        assert!(
            !is_upward && (from != ["sim"] || to != ["exact"]),
            "{from:?} imports {to:?}"
        );
    }
}

#[test]
fn no_imports_go_in_a_circle() {
    // Whatever is not on a circle falls away, from both ends.
    let mut pairs = imports_between_siblings();
    loop {
        let (importers, imported): (BTreeSet<_>, BTreeSet<_>) = pairs.iter().cloned().unzip();
        let before = pairs.len();
        pairs.retain(|(from, to)| imported.contains(from) && importers.contains(to));
        if pairs.len() == before {
            break;
        }
    }
    assert!(pairs.is_empty(), "{pairs:?}");
}

#[test]
fn no_two_types_have_one_name() {
    let mut homes = BTreeMap::<_, Vec<_>>::new();
    let modules = modules();
    for (module, source) in &modules {
        let words: Vec<_> = source
            .split(|c: char| !c.is_alphanumeric() && c != '$')
            .collect();
        for pair in words.windows(2) {
            if ["struct", "enum", "trait"].contains(&pair[0])
                && pair[1].starts_with(char::is_uppercase)
            {
                homes.entry(pair[1]).or_default().push(module.join("::"));
            }
        }
    }

    assert!(homes.contains_key("Policy"));
    homes.retain(|_, homes| homes.len() > 1);
    assert!(homes.is_empty(), "{homes:?}");
}

#[test]
fn only_the_edge_touches_the_disk() {
    let modules = modules();
    let touching = modules.iter().filter(|(_, source)| source.contains("fs::"));
    let touching: Vec<_> = touching.map(|(module, _)| module.join("::")).collect();

    let is_edge = |name: &String| {
        ["files", "cli", "report::folder"]
            .iter()
            .any(|edge| name.starts_with(edge))
    };
    assert!(
        !touching.is_empty() && touching.iter().all(is_edge),
        "{touching:?}"
    );
}
