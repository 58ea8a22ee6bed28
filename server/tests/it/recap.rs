//! `recall recap` beside a real repository.

use std::process::Command;

use crate::{
    answers::{edit, run},
    home::{Home, text},
};

fn git(home: &Home, arguments: &[&str]) {
    let mut git = Command::new("git");
    git.env_clear().env("HOME", home.path("")).current_dir(home.path("shop"));
    assert!(git.args(arguments).output().unwrap().status.success(), "git {arguments:?}");
}

fn commit(home: &Home, file: &str, subject: &str) {
    home.write(&format!("shop/{file}"), subject);
    git(home, &["add", file]);
    git(home, &["commit", "-m", subject]);
}

fn recap(home: &Home, range: &str) -> String {
    let mut recall = home.command("recall", &["recap", range]);
    let output = recall.env("PATH", "/usr/bin:/bin").current_dir(home.path("shop")).output().unwrap();
    assert!(output.status.success(), "{}", text(&output.stderr));
    text(&output.stdout)
}

#[test]
fn commits_made_by_hand_are_joined_to_the_work_behind_them() {
    let home = Home::new();
    home.write(".gitconfig", "[user]\nname = Sam\nemail = sam@example.com\n");
    home.write("shop/footer.rs", "not committed");
    git(&home, &["init"]);
    commit(&home, "README.md", "Start the shop");
    let mut session = home.session("s");
    session.at -= 5000;
    session.turn("Let the cart hold vouchers <img src=x>", "Adding.");
    edit(&mut session, "cart.rs", "a", "b");
    edit(&mut session, "footer.rs", "a", "b");
    run(&mut session, "pip install pytest", "Installed.");
    run(&mut session, "cargo test", "test result: ok. 3 passed");
    commit(&home, "cart.rs", "Add vouchers");

    let week = recap(&home, "week");
    let range = recap(&home, "HEAD~1..HEAD");

    for wanted in ["Add vouchers", "Start the shop", "Not committed yet: 1 file"] {
        assert!(week.contains(wanted), "{wanted}: {week}");
    }
    for wanted in ["- Add vouchers", "Asked for: Let the cart hold vouchers", "`cargo test`"] {
        assert!(range.contains(wanted), "{wanted}: {range}");
    }
    assert!(!["Start the shop", " <img", "pytest"].iter().any(|text| range.contains(text)), "{range}");
}
