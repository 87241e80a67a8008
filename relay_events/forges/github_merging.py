"""Merges a pull request on GitHub, through the merge queue if its base has one."""

import time
from typing import Any

from pydantic import AliasPath, Field

from relay_events.forges.rest_forge import RestForge
from relay_events.forges.terms import ForgeError, ForgeModel, Pull, ignoring, read

_PAUSES = (0, 0.5, 1, 2, 4)
"""Seconds before each look at a merge that runs in the background."""
_IS_QUEUED = "query($id: ID!) { node(id: $id) { ... on PullRequest { isInMergeQueue } } }"
_DEQUEUE = "mutation($id: ID!) { dequeuePullRequest(input: {id: $id}) { clientMutationId } }"


class _Merge(ForgeModel):
    status: str
    uuid: str = Field("", validation_alias=AliasPath("details", "uuid"), pattern=r"^[\w-]*$")
    message: str = Field("", validation_alias=AliasPath("details", "message"))


class _Queued(ForgeModel):
    queued: bool = Field(validation_alias=AliasPath("data", "node", "isInMergeQueue"))


class GitHubMerging(RestForge):
    def merge(self, pull: Pull, message: str) -> bool:
        """Merge by the first method that is allowed, and say whether it went into a queue instead.

        A rebase keeps the gated commit's message, so it comes first.
        """
        about = self.about()
        if self.protection(pull.base).has_queue:
            return self._in_background(pull, merge_action="merge_queue")
        title, _, body = message.partition("\n")
        allowed = {
            "rebase": about.allow_rebase_merge,
            "squash": about.allow_squash_merge,
            "merge": about.allow_merge_commit,
        }
        methods = [method for method in allowed if allowed[method]] or ["merge"]
        while True:
            method = methods.pop(0)
            words = {"commit_title": title, "commit_message": body.strip()} if method == "squash" else {}
            try:
                return self._by_method(pull, merge_method=method, **words)
            except ForgeError as error:
                said = error.said.lower() if error.status in (405, 422) else ""
                # Only a ruleset shows its queue beforehand, and classic protection does not.
                if "queue" in said:
                    return self._in_background(pull, merge_action="merge_queue")
                # A branch may forbid what its repository allows: one that wants signed commits takes no rebase.
                if not (methods and method in said):
                    raise

    def is_queued(self, pull: Pull) -> bool:
        return read(_Queued, self._graphql(_IS_QUEUED, pull)).queued

    def dequeue(self, pull: Pull) -> None:
        self._graphql(_DEQUEUE, pull)

    def _by_method(self, pull: Pull, **how: str) -> bool:
        """The plain call would let an administrator's token pass the queue by, so it is only for older servers."""
        with ignoring(404):
            return self._in_background(pull, **how)
        self.rest.send("PUT", f"{self._home}/pulls/{pull.number}/merge", sha=pull.head, **how)
        return False

    def _in_background(self, pull: Pull, **how: str) -> bool:
        path = f"{self._home}/pulls/{pull.number}/merge-async"
        # With 400 it has failed at once, and with 409 an earlier request is under way. Both come with their result.
        merge = read(_Merge, self.rest.send("PUT", path, (400, 409), sha=pull.head, **how))
        for pause in _PAUSES:
            if merge.status == "pending":
                time.sleep(pause)
                merge = read(_Merge, self.rest.get(f"{path}/{merge.uuid}"))
        if merge.status == "failed":
            said = " ".join(merge.message.split()).strip(" .")[:500]
            raise ForgeError("forge_refused", f"The forge refused ({said}). Mend that there.", status=405, said=said)
        return merge.status == "enqueued"

    def _graphql(self, query: str, pull: Pull) -> Any:
        """REST can neither show a queue nor leave one."""
        answer = self.rest.send("POST", "/graphql", query=query, variables={"id": pull.node_id})
        if isinstance(answer, dict) and answer.get("errors"):
            raise ForgeError("forge_refused", f"GitHub refused a call on the merge queue. Look at {pull.url}.")
        return answer
