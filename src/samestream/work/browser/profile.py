"""This module keeps the browser's profile: the cookies and local storage with which the owner has signed in by hand.

Each tab begins with a copy in memory. No history or cache is ever stored, and nothing that the agent's browsing adds.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import msgspec
from filelock import FileLock
from msgspec.structs import replace

from samestream.errors import SamestreamError
from samestream.home import disk
from samestream.home.folder import Home

Cookie: TypeAlias = Mapping[str, Any]


class Profile(msgspec.Struct, frozen=True):
    """This holds the sign-ins, in the forms that Playwright gives and takes."""

    cookies: list[Cookie] = []
    origins: list[Mapping[str, Any]] = []
    signed_in_at: int = 0  # The owner last changed it by hand at this time.

    @property
    def storage_state(self) -> Any:
        return {"cookies": self.cookies, "origins": self.origins}

    @property
    def sites(self) -> list[str]:
        with_cookies = {cookie["domain"].lstrip(".") for cookie in self.cookies}
        return sorted(with_cookies | {origin["origin"].partition("://")[2] for origin in self.origins})


def load(home: Home) -> Profile:
    text = disk.read_text(home.browser_profile)
    try:
        return msgspec.json.decode(text, type=Profile) if text else Profile()
    except msgspec.DecodeError as error:
        raise SamestreamError("browser.bad_profile", path=home.browser_profile) from error


def change(home: Home, changed: Callable[[Profile], Profile]) -> None:
    """Save what `changed` makes of the profile. The resident and the owner's window may both be at it."""
    with _lock(home):
        old = load(home)
        new = changed(old)
        if new != old:
            disk.write(home.browser_profile, msgspec.json.encode(new).decode())


def delete(home: Home) -> None:
    with _lock(home), disk.explain_file_errors(home.browser_profile):
        home.browser_profile.unlink(missing_ok=True)


def with_renewals(profile: Profile, before: Sequence[Cookie], after: Sequence[Cookie]) -> Profile:
    """Take over what a site has done to its sign-in in a tab, so that a session which it renews is not lost.

    Only a cookie that the profile has is renewed, and only one that no script can write.
    """
    old = {_key_of(cookie): cookie for cookie in before}
    new = {_key_of(cookie): cookie for cookie in after}
    cookies = []
    for cookie in profile.cookies:
        key = _key_of(cookie)
        if not cookie["httpOnly"] or old.get(key) == new.get(key):
            cookies.append(cookie)
        elif key in new:
            cookies.append(new[key])
    return replace(profile, cookies=cookies)


def _key_of(cookie: Cookie) -> tuple[str, ...]:
    return cookie["name"], cookie["domain"], cookie["path"], cookie.get("partitionKey", "")


def _lock(home: Home) -> FileLock:
    return FileLock(home.browser_profile.with_suffix(".lock"))
