"""Build questions, train, evaluate, audit and run studies. They return data, and draw nothing."""
