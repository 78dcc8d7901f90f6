"""Every provider's errors, sorted into a few causes."""

import time
from email.utils import formatdate

import pytest

from samestream.models.error_causes import from_body, from_response


@pytest.mark.parametrize(
    ("status", "cause"),
    [
        (200, "overloaded"),
        (300, "not_found"),
        (399, "not_found"),
        (400, "refused"),
        (401, "auth"),
        (402, "quota"),
        (403, "auth"),
        (404, "not_found"),
        (405, "not_found"),
        (407, "unreachable"),
        (408, "overloaded"),
        (413, "overflow"),
        (429, "rate_limit"),
        (499, "refused"),
        (500, "overloaded"),
        (529, "overloaded"),
    ],
)
def test_the_status_decides_if_the_text_says_nothing_that_is_known(status, cause):
    assert from_response(status, {}, "Something went wrong.").cause == cause


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("insufficient_quota", "quota"),
        ("Your credit balance is too low", "quota"),
        ("spend_limit_reached", "quota"),
        ("You have hit your usage limit", "quota"),
        ("Insufficient Balance", "quota"),
        ("Arrearage", "quota"),
        ("The block is bound to a different conversation", "stale_thinking"),
        ("invalid_encrypted_content", "stale_thinking"),
        ("Invalid `signature` in `thinking` block", "stale_thinking"),
        ("API key not valid", "auth"),
        ("API_KEY_INVALID", "auth"),
        ("authentication_error", "auth"),
        ("Overloaded", "overloaded"),
        ("Rate limit reached", "rate_limit"),
        ("RESOURCE_EXHAUSTED", "rate_limit"),
        ("This model's maximum context length is 8192 tokens", "overflow"),
        ("The request exceeds the available context size", "overflow"),
        ("Input and max_tokens exceed the context limit", "overflow"),
        ("context_length_exceeded", "overflow"),
        ("context window exceeded", "overflow"),
        ("The input token count is over the maximum", "overflow"),
        ("prompt is too long: 210000 tokens", "overflow"),
        ("exceed_context_size_error", "overflow"),
        ("The input is longer than the context", "overflow"),
        ("Your request exceeded model token limit", "overflow"),
        ("request_too_large", "overflow"),
        ("Range of input length should be [1, 30720]", "overflow"),
        ("Prompt exceeds max length", "overflow"),
        ("输入超长", "overflow"),
    ],
)
def test_a_providers_own_words_tell_the_causes_of_a_bad_request_apart(text, cause):
    assert from_response(400, {}, text).cause == cause


@pytest.mark.parametrize(
    "text",
    [
        "Jinja error",
        "chat template",
        "raise_exception",
        "Roles must alternate",
        "Failed to parse",
        "invalid_request_error",
    ],
)
def test_a_server_error_that_comes_of_the_request_is_a_refusal(text):
    assert from_response(500, {}, text).cause == "refused"


@pytest.mark.parametrize(
    ("status", "text", "cause"),
    [
        (429, "insufficient_quota", "quota"),
        (403, "spend_limit_reached", "quota"),
        (429, "Overloaded", "rate_limit"),
        (403, "Stopped by Moderation", "refused"),
        (403, "The input was flagged", "refused"),
        (403, "content_policy_violation", "refused"),
        (403, "content filter", "refused"),
        (401, "The key was flagged", "auth"),
        (401, "invalid_request_error", "auth"),
        (302, "Rate limit reached", "not_found"),
        (400, "invalid_request_error: prompt is too long", "overflow"),
        (400, "invalid_request_error: credit balance", "quota"),
        pytest.param(400, " " * 5000 + "Overloaded", "refused", id="words far into a long page"),
    ],
)
def test_where_status_and_text_disagree_the_more_telling_one_decides(status, text, cause):
    assert from_response(status, {}, text).cause == cause


def test_a_demand_for_payment_that_names_a_time_to_retry_is_a_rate_limit():
    assert from_response(402, {"retry-after": "0"}, "insufficient_quota").cause == "rate_limit"


def test_the_cause_may_be_in_any_field_of_the_error():
    text = '{"error": {"message": "Please pay.", "type": "insufficient_quota"}}'
    assert from_response(429, {}, text).cause == "quota"


@pytest.mark.parametrize(
    ("text", "detail"),
    [
        ('{"error": {"message": "No such model."}}', "No such model."),
        ('[{"error": {"message": "No such model."}}]', "No such model."),
        ('{"error": "No such model."}', "No such model."),
        ('{"error": null, "message": "没有这个模型"}', "没有这个模型"),
        ('{"error": {"type": "odd"}}', "{'type': 'odd'}"),
        ("[]", "[]"),
        ("<h1>Not\n  Found</h1>\n", "<h1>Not Found</h1>"),
        (r'{"error": "a\ud83e b\u0000"}', "a\ufffd b\ufffd"),
        pytest.param("[" * 5000, "[" * 5000, id="too deep to parse"),
    ],
)
def test_the_detail_is_the_status_and_the_providers_message_on_one_line(text, detail):
    assert from_response(404, {}, text).detail == f"HTTP 404: {detail}"


@pytest.mark.parametrize(
    ("code", "cause", "detail"), [(429, "rate_limit", "HTTP 429: Wait."), ("429", "overloaded", "Wait.")], ids=repr
)
def test_an_error_under_http_200_takes_a_numeric_code_for_its_status(code, cause, detail):
    error = from_body({"error": {"code": code, "message": "Wait."}})
    assert error.cause == cause
    assert error.detail == detail


def test_a_real_status_goes_before_a_code_in_the_body():
    assert from_body({"error": {"code": 429, "message": "No."}}, 401).cause == "auth"


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after": "30"}, 30),
        ({"retry-after": " 1.5 "}, 1.5),
        ({}, None),
        ({"retry-after": "soon"}, None),
        ({"retry-after": "-1"}, None),
        ({"retry-after": "inf"}, None),
        ({"retry-after": "9" * 13}, None),
    ],
    ids=str,
)
def test_retry_after_is_read_as_seconds_or_not_at_all(headers, seconds):
    assert from_response(429, headers, "").retry_after == seconds


def test_a_date_in_retry_after_becomes_the_seconds_until_then():
    headers = {"retry-after": formatdate(time.time() + 3600, usegmt=True)}
    assert from_response(429, headers, "").retry_after == pytest.approx(3600, abs=60)
