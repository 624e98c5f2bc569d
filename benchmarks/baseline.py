"""The plain way to build this service: one Celery task a document, yake, and ORM inserts. See `benchmarks.service`."""

import os
from functools import cache

from celery import Celery
from sqlalchemy import Engine, ForeignKey, create_engine
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column, relationship
from yake import KeywordExtractor

from keyx.settings import load_settings

app = Celery("baseline", broker=os.environ.get("KEYX_BROKER_URL"))
app.conf.update(task_default_queue="baseline", task_ignore_result=True)


class Base(DeclarativeBase):
    pass


class Phrase(Base):
    __tablename__ = "plain_phrases"
    number: Mapped[int] = mapped_column(primary_key=True)
    record: Mapped[str] = mapped_column(ForeignKey("plain_records.id"), index=True)
    phrase: Mapped[str]
    score: Mapped[float]


class Record(Base):
    __tablename__ = "plain_records"
    id: Mapped[str] = mapped_column(primary_key=True)
    title: Mapped[str]
    text: Mapped[str]
    phrases: Mapped[list[Phrase]] = relationship()


@cache
def resources() -> tuple[Engine, KeywordExtractor]:
    return create_engine(str(load_settings().database_url)), KeywordExtractor(lan="en", n=3, top=15)


@app.task(name="baseline")
def extract(record: dict[str, str]) -> None:
    engine, extractor = resources()
    found = extractor.extract_keywords(f"{record['title']}.\n{record['text']}")
    phrases = [Phrase(phrase=phrase, score=float(score)) for phrase, score in found]
    with Session(engine) as session, session.begin():
        session.add(Record(id=record["id"], title=record["title"], text=record["text"], phrases=phrases))
