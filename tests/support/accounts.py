"""What a new person types to make an account."""

SIGN_UP = {"username": "newcomer", "password1": "correct horse battery", "password2": "correct horse battery"}
