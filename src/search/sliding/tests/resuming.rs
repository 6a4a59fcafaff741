//! Searches for layers that are stopped, and taken up again.

use std::path::PathBuf;

use super::*;

#[test]
fn interrupted_searches_resume() {
    for (start, depth) in [(Board::solved(2, 6), None), (Board::solved(4, 4), Some(20))] {
        let folder = tempfile::tempdir().unwrap();
        let search = |job: &Job| layers::search(&start, depth, Method::Any, job);
        let attempt = |run| Some((run, saved_in(folder.path(), (run, &briefly(run)), search).ok()?));
        let (runs, sizes) = (0..).find_map(attempt).unwrap();
        assert!(runs > 0);
        assert_eq!(Ok(sizes), unsaved(search));
    }
}

fn block_files(folder: &Path) -> Vec<PathBuf> {
    let entries = |folder: &Path| {
        fs::read_dir(folder)
            .into_iter()
            .flatten()
            .map(|entry| entry.unwrap().path())
    };
    let files = entries(folder).flat_map(|inner| entries(&inner));
    files
        .filter(|file| file.extension().is_some_and(|suffix| suffix == "blocks"))
        .collect()
}

#[test]
fn a_search_on_disk_resumes_whatever_became_of_its_files() {
    let start = Board::solved(3, 4);
    let cut = classes(12).unwrap();
    let search = |job: &Job| layers::search(&start, None, Method::Any, job);
    let expected = unsaved(search);
    let harms: [fn(&Path); 4] = [
        |_| {},
        // A run that is killed leaves files newer than its checkpoint, perhaps unfinished.
        |file| fs::write(file.with_file_name("0.52.blocks"), "torn").unwrap(),
        |file| fs::write(file, vec![0xff; fs::read(file).unwrap().len()]).unwrap(),
        |file| fs::remove_file(file).unwrap(),
    ];
    for harm in harms {
        let folder = tempfile::tempdir().unwrap();
        let begin = |job: &Job| by_bits(&start, &cut, Method::Any, ON_DISK, 99, job);
        assert_eq!(saved_in(folder.path(), (0, &briefly(2)), begin), Err(Halt::Time));
        harm(&block_files(folder.path())[0]);
        assert_eq!(saved_in(folder.path(), (1, &Budget::unlimited()), search), expected);
        assert!(block_files(folder.path()).is_empty());
    }
}

#[test]
fn bits_saved_from_memory_resume_on_disk() {
    let start = Board::solved(3, 4);
    let cut = classes(12).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let search = |job: &Job| layers::search(&start, None, Method::Any, job);
    assert_eq!(saved_in(folder.path(), (0, &briefly(0)), search), Err(Halt::Time));
    let resume = |job: &Job| {
        let extent = Extent::new(&cut, Method::Any);
        let layout = || BlockLayout::new(&start, &cut, Method::Any);
        job.restore(|format, input| Dense::resume(&extent, layout, ON_DISK, (format, input), job))?
            .unwrap()?
            .run(99, job)
    };
    assert_eq!(
        saved_in(folder.path(), (1, &Budget::unlimited()), resume),
        unsaved(search)
    );
}
