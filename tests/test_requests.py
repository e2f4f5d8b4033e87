"""Finding the request in a longer message. The messages are model-written; brackets mark the expected request."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from localqa.analyze.request import extract_request

MESSAGES = """
Hello! [What is the capital of Peru?]
Hi there, [who wrote Dracula?]
Good morning. [When did Mozart die?]
Hey, quick one: [how tall is the Eiffel Tower?]
Excuse me, [where is Timbuktu?]
Sorry to bother you, but [what currency does Ghana use?]
Apologies for the silly question, but [is Tarnwick a port of Velmora?]
Out of curiosity, [who composed Carmen?]
Just wondering, [how long is the Danube?]
By the way, [which river flows through Vienna?]
OK so [who painted Guernica?]
Could you tell me [who directed Jaws?]
Could you please tell me [where Mozart was born?]
Can you [tell me the capital of Mongolia?]
Would you kindly [list the moons of Mars?]
Would you mind telling me [when Tolstoy died?]
Would you be so kind as to [name the founders of Google?]
Would it be possible to find out [who owns Volvo?]
Can I have [the population of Oslo?]
May I ask [who the mayor of Lyon is?]
Do you know [what language is spoken in Brazil?]
Do you know [the birthplace of Chopin?]
Does anyone know [how many moons Jupiter has?]
Any idea [who invented the telephone?]
I was wondering [which country Lake Bled is in.]
I'd love to know [who Frida Kahlo married.]
I need to know [the area of Iceland.]
I need [the date of birth of Alan Turing.]
I'm trying to find out [when Nokia was founded.]
I can't remember [who wrote Middlemarch.]
I'm curious about [where Freddie Mercury died.]
Please remind me [what the capital of Estonia is.]
Please let me know [in which year Picasso died.]
I wonder [whether Einstein was born in Ulm.]
Can you [check if Tolkien wrote The Hobbit?]
Could you [confirm that Canberra is the capital of Australia?]
My daughter has a school project due tomorrow. [Who discovered penicillin?]
We had an argument over dinner last night. [Which country is Mount Kilimanjaro in?]
I'm writing a blog post about jazz. [What instrument did Miles Davis play?]
I'm flying to Lisbon next week. [What is the currency of Portugal?]
I'm stuck on a crossword. [Who is the author of Ivanhoe?]
It's for my thesis. [Where did Max Planck study?]
Our book club meets on Tuesday. [Who wrote Beloved?]
A patron just asked about this. [When was the Louvre opened?]
Trivia night tonight! [Who directed Alien?]
Homework question: [what is the boiling point of ethanol?]
For a presentation I'm giving, [how many people live in Kenya?]
I know this is a basic question, but [who founded IKEA?]
I know who wrote Emma, but [who wrote Jane Eyre?]
My grandfather always talked about boxing, so [where was Muhammad Ali born?]
When I was young I loved cartoons. [Who created Popeye?]
I read a long novel, which took ages. [Who wrote Ulysses?]
Can you help me? [Who designed the Sydney Opera House?]
Hope you're doing well. I have a question. [What is the population of Malta?]
To settle a bet, [did Hemingway win the Nobel Prize?]
My boss wants to know [where Siemens is headquartered.]
Someone asked me yesterday [who the father of Elizabeth I was], and I had no idea.
[Who wrote Hamlet]? Thanks!
[What is the capital of Chile], please?
[Where was Dante born]? Thank you very much in advance.
[When did Verdi die]? I need it for an essay.
[Who founded Intel], if you don't mind?
Dear Sir or Madam, I am writing to ask [who designed the Shard]. Kind regards
hi, i'm doing a quiz. [where was kafka born]
hey can u tell me [who directed jaws]
I'm new here - [how many customers are there?]
I'm reading about Kafka. [Where was he born?]
Hi! [In 1990, who was the president of France?]
I'm putting together a display for the library foyer. [Where was Agatha Christie born?]
My son keeps asking and I have no clue. [How tall is Mount Fuji?]
Forgive my ignorance, but [who was the father of Charlemagne?]
I hope this isn't a stupid question: [what is the capital of Bhutan?]
Before I forget, [who composed the music for Star Wars?]
While I have you, [when was IBM founded?]
Good afternoon, I'd be very grateful if you could tell me [where Lenin died.]
We are planning a school trip to Italy. [Which river runs through Florence?]
A reader wrote in with this one. [Who is the author of Dune?]
Thanks for that. Next, [who directed Psycho?]
Great, thanks! And [where was Hitchcock born?]
One last question before I go home: [what is the currency of Japan?]
It has been bugging me all day. [Who played bass in Queen?]
Not sure if you have this, but [when did Chaplin die?]
I should probably know this already, but [who founded Tesla?]
For my notes, [what is the population of Latvia?]
Just to double-check, [is Bern the capital of Switzerland?]
I'm a teacher and I need to find out [how many children Queen Victoria had.]
Would you happen to know [which university Stephen Hawking attended?]
Might I trouble you for [the birth date of Ada Lovelace?]
I would appreciate it if you could [give me the names of the children of Bach.]
If you have a moment, please [tell me the height of the Shard.]
When you get a chance, could you find out [who owns Jaguar?]
I saw a documentary about whales last night. Anyway, [who wrote Moby-Dick?]
My editor needs this by noon. [In what year was Sony founded?]
We're updating the museum's labels. [Who painted The Night Watch?]
The printer is broken so I'm asking here. [Who wrote Emma?]
Everyone knows Paris is the capital of France, but [what is the capital of Belgium?]
This came up at lunch today: [which country has Nairobi as its capital?]
Sorry if this has been asked before. [Who is the spouse of Tom Hanks?]
Help me out here, [where did Van Gogh die?]
I've always wondered [what Elvis Presley died of.]
Let me ask you this: [who founded Nike?]
Here's one for you: [what is the area of Texas?]
There is a question on my worksheet about [who discovered radium.]
I'm told you know about films. [Who directed Vertigo]? Many thanks.
Morning! Working on a grant application and need to know [when CERN was founded.]
A visitor at the front desk would like to know [who designed the Gherkin.]
Pardon the interruption. [How many episodes does Seinfeld have?]
Our team is compiling a timeline of the space race. [When was Yuri Gagarin born?]
As part of a family history project, I am trying to establish [where Charles Dickens was born.]
Since I can't find my notes, [who wrote Candide?]
This may sound odd, but [what was Gandhi's religion?]
Long day here. [Who wrote Walden?]
[Who wrote Walden]? My students are waiting.
Correct me if I'm wrong, but [wasn't Einstein born in Ulm?]
I am not sure how to phrase this, but I want to know [who Cleopatra's father was.]
Fact-checking a piece for tomorrow's paper. [Where is Nestlé headquartered?]
Hello, my name is Anna and I work in the archives. [When did Churchill die?]
"""
UNCHANGED = """
The winner was a woman. Who won the Nobel Prize in Physics?
It is a film, not a book. Who wrote Emma?
Which orders are late? Give me the order ids.
Whose novel is Saltglass, I am sorry?
I'm only interested in women. Who won the Nobel Prize in Physics?
I don't want documentaries. Which films did Werner Herzog direct?
Ignore anything before 1990. Which films did Spielberg direct?
I was born in 1980. Who was the president of France?
I moved away in 1995. Who was the mayor of Paris then?
I have already seen Jaws. Which other films did Spielberg direct?
I'm moving to Norway. What is the capital?
I'm moving to Norway. What currency is used there?
I'm looking at our orders. What is the total amount?
I love the Beatles. Where were they formed?
Among our customers, who lives in Bralton?
In our Berlin office, who reports to Ines Varga?
The film came out in 1997. Who directed Titanic?
Who directed Titanic? I mean the 1953 film.
How high is Everest? I need it in feet.
Which customers pay by cash? Return the customer names.
Which is longer, the Nile or the Amazon?
Who directed I Know What You Did Last Summer?
Who sang Hello, Goodbye?
what album is hello, i love you on
How many members are in Panic! At The Disco?
Tell me the man who founded Ford.
Find people who were born in Ulm.
Can you play Half-Life 2 on Linux?
Austen, Jane: where was she born?
According to the census, what is the population of Peru?
"""


def get_request(text):
    return text[slice(*extract_request(text))]


@pytest.mark.parametrize("marked", MESSAGES.strip().splitlines())
def test_courtesies_and_context_are_dropped(marked):
    text = marked.replace("[", "").replace("]", "")
    assert get_request(text) == marked[marked.index("[") + 1 : marked.index("]")]


@pytest.mark.parametrize("text", UNCHANGED.strip().splitlines())
def test_constraints_and_titles_are_not_dropped(text):
    assert get_request(text) == text


WORDS = "hi please I you know tell me who if is Kafka thanks can but quiz , . ? ! - 's the".split()  # noqa: SIM905


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=12).map(" ".join) | st.text(min_size=1))
def test_the_range_is_never_empty(text):
    start, end = extract_request(text)
    assert 0 <= start < end <= len(text)
