import pytest


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [("quizzes", "{}", 404), ("nothing/", "{}", 404), ("quizzes/", "[" * 100_000, 400)],
    ids=["no slash", "no route", "deep nesting"],
)
def test_a_malformed_request_gets_a_json_error(trainee, client_of, path, body, status):
    response = client_of(trainee).post(f"/api/v1/{path}", body, "application/json")
    assert response.status_code == status
    assert response.json()["detail"]
