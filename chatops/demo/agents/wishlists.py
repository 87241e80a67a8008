"""Confirm: a table is dropped. The builder does not mention that this cannot be undone; Relay finds it."""

from chatops.demo.agents.script import Json, Script


class Wishlists(Script):
    prompt = "Remove the old wishlists table"
    requirements = ("After the migrations there is no table named wishlists.",)
    paths = ("db/migrations/002_remove_wishlists.sql",)
    no_follow_up = "A migration that has landed may have run, and no change of code brings rows back."

    def build(self) -> Json:
        last = self.request["answers"][-1] if self.request["answers"] else None
        if last and last["option"] != 1:
            rename = "ALTER TABLE wishlists RENAME TO retired_wishlists;"
            summary = "Renamed the table, so its rows are kept."
            return self.built(summary, {self.paths[0]: f"{rename}\n"}, rename, last["decision"])
        drop = "DROP TABLE wishlists;"
        return self.built("Added a migration that removes the table.", {self.paths[0]: f"{drop}\n"}, drop)
