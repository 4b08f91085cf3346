"""What an archive says about its own answers: the targets of training."""

from trodden.answers.threads import Thread

Evidence = str  # "labels", "accepted answers" or "votes"


def outcomes(thread: Thread) -> tuple[Evidence | None, list[bool | None]]:
    """Whether each answer is good, by the best evidence that the thread has.

    An answer without a rival says nothing by being accepted, nor do votes that are level.
    """
    replies = thread.replies
    if any(reply.good is not None for reply in replies):
        return "labels", [reply.good for reply in replies]
    if len({reply.accepted for reply in replies}) > 1:
        return "accepted answers", [reply.accepted for reply in replies]
    votes = [reply.votes or 0 for reply in replies]
    if len(set(votes)) > 1:
        return "votes", [count == max(votes) for count in votes]
    return None, [None] * len(replies)
