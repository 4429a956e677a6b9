//! Imports point down the table in docs/architecture.md, never up.

use std::fs;
use std::path::{Path, PathBuf};

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                sources(&path)
            } else {
                vec![path]
            }
        })
        .collect()
}

#[test]
fn imports_point_down() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let page = fs::read_to_string(root.join("docs/architecture.md")).unwrap();
    let layers: Vec<_> = page
        .lines()
        .filter_map(|line| line.strip_prefix("| `")?.split('`').next())
        .collect();
    assert_eq!(layers.len(), 11);
    for (depth, layer) in layers.iter().enumerate() {
        let forbidden = layers[..depth]
            .iter()
            .chain((*layer == "sim").then_some(&"exact"));
        for path in sources(&root.join("src").join(layer))
            .into_iter()
            .filter(|path| !path.ends_with("tests.rs"))
        {
            let source = fs::read_to_string(&path).unwrap();
            let product = source.split("#[cfg(test)]\nmod tests").next().unwrap();
            for above in forbidden.clone() {
                assert!(
                    !product.contains(&format!("crate::{above}::")),
                    "{} imports {above}",
                    path.display()
                );
            }
        }
    }
}
