"""The issues and comments of the stand-in for GitHub. Pull requests have numbers of their own here."""

from datetime import UTC, datetime, timedelta
from itertools import count

FIRST_ISSUE = 101


def account(login):
    return {"login": login, "type": "Bot" if "[bot]" in login else "User"}


class Issues:
    def __init__(self, url):
        self.url, self.all, self.comments, self.timelines = url, {}, {}, {}
        self._ids, self._minutes = count(1), count()

    def open(self, login, title, body=""):
        number = FIRST_ISSUE + len(self.all)
        issue = {"number": number, "html_url": f"{self.url}/acme/shop/issues/{number}", "user": account(login)}
        self.all[number] = {**issue, "title": title, "labels": [], "state": "open"}
        self.change(number, body=body)
        return number

    def change(self, number, **fields):
        """Each change comes a minute after the last."""
        at = datetime(2030, 1, 1, tzinfo=UTC) + timedelta(minutes=next(self._minutes))
        self.all[number].update(fields, updated_at=at.isoformat())
        return self.all[number]

    def label(self, login, number, name="relay"):
        at = self.change(number, labels=[*self.all[number]["labels"], {"name": name}])["updated_at"]
        event = {"event": "labeled", "actor": account(login), "label": {"name": name}, "created_at": at}
        self.timelines.setdefault(number, []).append(event)

    def comment(self, login, body, number=1):
        self.comments.setdefault(number, []).append({"id": next(self._ids), "user": account(login), "body": body})
        if number in self.all:
            self.change(number)
        return self.comments[number][-1]

    def said(self, number=1, login="relay"):
        return [each["body"] for each in self.comments.get(number, []) if each["user"]["login"] == login]

    def answer(self, method, rest, query, sent):
        """A status, and a value or a list to be paged."""
        match method, *rest:
            case ("GET",):
                listed = (each for each in self.all.values() if {"name": query["labels"]} in each["labels"])
                return 200, [each for each in listed if each["state"] == query["state"]][::-1]
            case "PATCH", "comments", wanted:
                [comment] = (each for under in self.comments.values() for each in under if each["id"] == int(wanted))
                comment.update(sent)
                return 200, comment
            case "GET", number, "comments":
                return 200, self.comments.get(int(number), [])
            case "POST", number, "comments":
                return 201, self.comment("relay", sent["body"], int(number))
            case "GET", number, "timeline":
                return 200, self.timelines.get(int(number), [])
            case _, number if int(number) in self.all:
                return 200, self.change(int(number), **sent) if sent else self.all[int(number)]
        return 404, {"message": "Not Found"}
